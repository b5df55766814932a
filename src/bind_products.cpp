// %*%, crossprod and tcrossprod.

#include "blas/product.h"
#include "blas/tile_shapes.h"
#include "r_operands.h"
#include "r_session.h"
#include "r_vectors.h"

using namespace gpumat;

namespace {

struct Factor {
  Layout layout;
  bool is_vector;
  bool transposed;

  Factor(SEXP operand, bool transpose)
      : layout(operand_layout(operand)),
        is_vector(rank_of(operand) == Rank::vector),
        transposed(transpose) {}

  Index rows() const { return transposed ? layout.cols : layout.rows; }
  Index cols() const { return transposed ? layout.rows : layout.cols; }

  std::string describe() const {
    return is_vector ? text("a vector of length ", layout.rows)
                     : text(layout.rows, " x ", layout.cols);
  }
};

// Whether base R takes each vector for a row (transposed) or a column.
void orient_vectors(std::string_view op, Factor& x, Factor& y) {
  if (x.is_vector && op != "crossprod") {
    x.transposed = y.is_vector ? op == "%*%" : x.layout.rows == y.rows();
  }
  if (y.is_vector) {
    y.transposed = op == "tcrossprod" ? x.is_vector || x.rows() != 1 : y.layout.rows != x.cols();
  }
}

GemmKernel kernel_of(const std::string& engine) {
  return engine == "tensor" ? GemmKernel::tensor : GemmKernel::tiled;
}

}  // namespace

// [[Rcpp::export(rng = false)]]
SEXP cpp_product(const std::string& op, SEXP x, SEXP y, const std::string& engine) {
  return guarded([&] {
    Factor left(x, op == "crossprod");
    Factor right(y, op == "tcrossprod");
    orient_vectors(op, left, right);
    if (left.cols() != right.rows()) {
      throw ShapeError(text("non-conformable arguments to ", op, ": `x` is ", left.describe(),
                            " but `y` is ", right.describe(), "."));
    }
    Placement where = common_placement({x, y});
    if (!is_floating(where.type)) where.type = where.device.supported(DType::float64);
    const Array a = operand_array(x, where);
    const Array b = operand_array(y, where);
    return new_object(multiply(left.transposed ? a.transposed() : a,
                               right.transposed ? b.transposed() : b, where, engine),
                      Rank::matrix);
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
