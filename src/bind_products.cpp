// %*%, crossprod and tcrossprod.

#include "blas/around_chains.h"
#include "blas/product.h"
#include "bridge/kinds.h"
#include "bridge/operands.h"
#include "bridge/primitives.h"
#include "bridge/sparse.h"
#include "bridge/vectors.h"
#include "fuse/deferred.h"
#include "sparse/product.h"
#include "sparse/structure.h"

using namespace gpumat;

namespace {

struct Factor {
  SEXP operand;
  Shape shape;
  bool is_vector;
  bool transposed;

  Factor(SEXP operand, const Shape& shape, bool transpose)
      : operand(operand),
        shape(shape),
        is_vector(shape.rank == Rank::vector),
        transposed(transpose) {}

  Index rows() const { return transposed ? shape.cols : shape.rows; }
  Index cols() const { return transposed ? shape.rows : shape.cols; }

  Array dense(const Placement& where) const {
    const bool stays_real = !is_object(operand) && TYPEOF(operand) != CPLXSXP;
    const Array x = operand_array(
        operand, {where.device, stays_real ? part_type(where.type) : where.type, where.home});
    return transposed ? x.transposed() : x;
  }

  Csr sparse() const { return transposed ? gpumat::transposed(csr_of(operand)) : csr_of(operand); }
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

// Empty for the fastest.
std::string chosen_engine() {
  static SEXP option = Rf_install("gpumat.engine");
  SEXP value = Rf_GetOption1(option);
  if (Rf_isNull(value)) return "";
  // Checking the value in R takes as long as a small product.
  static std::string checked = "auto";
  if (!Rf_isString(value) || Rf_xlength(value) != 1 || CHAR(STRING_ELT(value, 0)) != checked) {
    checked = Rcpp::as<std::string>(call_quoted("check_engine", value, "gpumat.engine"));
  }
  return checked == "auto" ? "" : checked;
}

void conform(const std::string& op, Factor& left, Factor& right) {
  orient_vectors(op, left, right);
  if (left.cols() != right.rows()) {
    throw ShapeError(text("non-conformable arguments to ", op, ": `x` is ", left.shape.describe(),
                          " but `y` is ", right.shape.describe(), "."));
  }
}

SEXP product(const std::string& op, SEXP x, SEXP y) {
  Factor left(x, shape_of(x), op == "crossprod");
  Factor right(y, shape_of(y), op == "tcrossprod");
  conform(op, left, right);
  const Placement where = floating_placement({x, y});
  const Array a = left.dense(where);
  const Array b = right.dense(where);
  const std::string engine = chosen_engine();
  const bool waits = AsInReplay::is_on() && engine.empty();
  return new_object(waits ? multiply_around_chains(a, b, where) : multiply(a, b, where, engine),
                    Rank::matrix);
}

SEXP sparse_product(const std::string& op, SEXP x, SEXP y) {
  const auto shape = [](SEXP side) {
    return is_sparse(side) ? sparse_shape(side) : shape_of(side);
  };
  const auto values = [](SEXP side) { return is_sparse(side) ? sparse_values(side) : side; };
  Factor left(x, shape(x), op == "crossprod");
  Factor right(y, shape(y), op == "tcrossprod");
  conform(op, left, right);
  const Placement where = floating_placement({values(x), values(y)});
  if (is_sparse(x)) {
    const Csr a = left.sparse();
    if (is_sparse(y)) return new_sparse(multiply(a, right.sparse(), where.type));
    return new_object(multiply(a, right.dense(where), where.type), Rank::matrix);
  }
  right.transposed = !right.transposed;
  const Csr b = right.sparse();
  return new_object(multiply(b, left.dense(where).transposed(), where.type).transposed(),
                    Rank::matrix);
}

bool is_bare_factor(SEXP x) {
  if (!is_sparse(x)) return is_bare(x);
  const std::vector<SEXP> labels = elements_of(Rf_getAttrib(x, Rf_install("Dimnames")));
  return std::all_of(labels.begin(), labels.end(), Rf_isNull);
}

}  // namespace

// NULL unless each operand is a dense vector or matrix, or base R's.
// [[Rcpp::export(rng = false)]]
SEXP cpp_product(const std::string& op, SEXP x, SEXP y) {
  return primitive("product", {x, y}, {op}, [&]() -> SEXP {
    if (is_bare(x) && is_bare(y)) return product(op, x, y);
    for (SEXP side : {x, y}) {
      if (!is_object(side) && (Rf_isS4(side) || kind_of(side) != "plain")) return R_NilValue;
    }
    const auto prepared = [](SEXP side, const char* name) {
      return is_object(side) ? side : call_quoted("any_operand", side, name);
    };
    const Rcpp::RObject left = prepared(x, "x");
    const Rcpp::RObject right = prepared(y, "y");
    const Rcpp::RObject result = product(op, left, right);
    return r_function("label_product")(result, op, left, right);
  });
}

// The result has no dimnames. It is NULL if it does not fit, or if `only_bare` is set and an
// operand needs the attention of R code.
// [[Rcpp::export(rng = false)]]
SEXP cpp_sparse_product(const std::string& op, SEXP x, SEXP y, bool only_bare) {
  if (only_bare && !(is_bare_factor(x) && is_bare_factor(y))) return R_NilValue;
  return primitive_if_it_fits("sparse_product", {x, y}, [&] { return sparse_product(op, x, y); });
}
