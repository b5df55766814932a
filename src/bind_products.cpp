// %*%, crossprod and tcrossprod.

#include "blas/product.h"
#include "blas/tile_shapes.h"
#include "r_operands.h"
#include "r_session.h"
#include "r_vectors.h"

using namespace gpumat;

namespace {

struct Factor {
  Shape shape;
  bool is_vector;
  bool transposed;

  Factor(SEXP operand, bool transpose)
      : shape(shape_of(operand)), is_vector(shape.rank == Rank::vector), transposed(transpose) {}

  Index rows() const { return transposed ? shape.cols : shape.rows; }
  Index cols() const { return transposed ? shape.rows : shape.cols; }
};

// Whether base R takes each vector for a row (transposed) or a column.
void orient_vectors(std::string_view op, Factor& x, Factor& y) {
  if (x.is_vector && op != "crossprod") {
    x.transposed = y.is_vector ? op == "%*%" : x.shape.rows == y.rows();
  }
  if (y.is_vector) {
    y.transposed = op == "tcrossprod" ? x.is_vector || x.rows() != 1 : y.shape.rows != x.cols();
  }
}

GemmKernel kernel_of(const std::string& engine) {
  return engine == "tensor" ? GemmKernel::tensor : GemmKernel::tiled;
}

// Empty for the fastest.
std::string chosen_engine() {
  static SEXP option = Rf_install("gpumat.engine");
  SEXP value = Rf_GetOption1(option);
  if (Rf_isNull(value)) return "";
  const auto engine = Rcpp::as<std::string>(call_quoted("check_engine", value, "gpumat.engine"));
  return engine == "auto" ? "" : engine;
}

SEXP product(const std::string& op, SEXP x, SEXP y) {
  Factor left(x, op == "crossprod");
  Factor right(y, op == "tcrossprod");
  orient_vectors(op, left, right);
  if (left.cols() != right.rows()) {
    throw ShapeError(text("non-conformable arguments to ", op, ": `x` is ", left.shape.describe(),
                          " but `y` is ", right.shape.describe(), "."));
  }
  Placement where = common_placement({x, y});
  if (!is_floating(where.type)) where.type = where.device.supported(DType::float64);
  const Array a = operand_array(x, where);
  const Array b = operand_array(y, where);
  return new_object(multiply(left.transposed ? a.transposed() : a,
                             right.transposed ? b.transposed() : b, where, chosen_engine()),
                    Rank::matrix);
}

}  // namespace

// [[Rcpp::export(rng = false)]]
SEXP cpp_product(const std::string& op, SEXP x, SEXP y) {
  return guarded([&] {
    if (is_bare(x) && is_bare(y)) return product(op, x, y);
    const Rcpp::RObject left = call_quoted("as_operand", x, "x");
    const Rcpp::RObject right = call_quoted("as_operand", y, "y");
    const Rcpp::RObject result = product(op, left, right);
    return r_function("label_product")(result, op, left, right);
  });
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_engines(int context) {
  return guarded([&] {
    const auto names = engines_for(device_catalogue().at(context - 1));
    return std::vector<std::string>(names.begin(), names.end());
  });
}

// A row for each shape, as cpp_force_tile_shape() takes it.
// [[Rcpp::export(rng = false)]]
SEXP cpp_tile_shapes(const std::string& engine, const std::string& type) {
  std::vector<std::vector<int>> rows;
  for (const TileShape& s : tile_shapes(kernel_of(engine), parse_type(type))) {
    const std::array fields{s.bm, s.bn, s.bk, s.pm, s.pn, s.stages, s.resident};
    rows.emplace_back(fields.begin(), fields.end());
  }
  return Rcpp::wrap(rows);
}

// An empty `s` returns to the table.
// [[Rcpp::export(rng = false)]]
void cpp_force_tile_shape(const std::string& engine, const std::vector<int>& s) {
  std::optional<TileShape>& forced = forced_tile_shape(kernel_of(engine));
  forced.reset();
  if (s.size() == 7) forced = {s[0], s[1], s[2], s[3], s[4], s[5], s[6], 1, 1};
}
