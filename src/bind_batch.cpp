// Batches of small matrices. R has checked the shapes, and no batch is empty.

#include "batch/batch.h"
#include "bridge/operands.h"
#include "bridge/primitives.h"
#include "index/streamed.h"

using namespace gpumat;

namespace {

// An array, a matrix or a vector, with a column for each member of so many cells.
Array batch_of(SEXP x, Index cells) {
  const Array all = array_of(x);
  return reshaped_or_streamed(all, cells, all.size() / cells);
}

// Zeros unless it is a real array of three dimensions, without labels.
std::array<int, 3> extents_if_bare(SEXP x) {
  SEXP dim = Rf_getAttrib(x, R_DimSymbol);
  if (!is_array_object(x) || Rf_xlength(dim) != 3 || XLENGTH(x) == 0 || Rf_isComplex(x) ||
      !Rf_isNull(labels_of(x))) {
    return {};
  }
  return {INTEGER_ELT(dim, 0), INTEGER_ELT(dim, 1), INTEGER_ELT(dim, 2)};
}

}  // namespace

// An array of `dim`, whose members are sums of `depth` terms.
// [[Rcpp::export(rng = false)]]
SEXP cpp_batch_product(SEXP a, SEXP b, SEXP dim, SEXP dimnames, int depth, bool is_crossed) {
  return primitive("batch_product", {a, b}, [&] {
    const BatchSides sides{INTEGER_ELT(dim, 0), INTEGER_ELT(dim, 1), depth, is_crossed};
    const Array product =
        batch_product(batch_of(a, sides.rows * depth), batch_of(b, sides.cols * depth), sides,
                      floating_placement({a, b}));
    return new_array_object(product, dim, dimnames);
  });
}

// The same for bare arrays that conform member by member, which skip R's checks. Otherwise NULL.
// [[Rcpp::export(rng = false)]]
SEXP cpp_batch_product_bare(SEXP a, SEXP b, bool is_crossed) {
  auto [rows, depth, count] = extents_if_bare(a);
  const auto [b_depth, cols, b_count] = extents_if_bare(b);
  if (is_crossed) std::swap(rows, depth);
  if (count == 0 || count != b_count || depth != b_depth) return R_NilValue;
  return cpp_batch_product(a, b, Rcpp::IntegerVector{rows, cols, count}, R_NilValue, depth,
                           is_crossed);
}

// A list of matrices, as batch/batch.h has them. `b` is NULL, or has `width` columns.
// [[Rcpp::export(rng = false)]]
SEXP cpp_batch_factor(const std::string& what, SEXP a, SEXP b, int n, int width) {
  return primitive("batch_factor", {a, b}, [&] {
    const Placement where = floating_placement({a, Rf_isNull(b) ? a : b});
    const Array x = batch_of(a, Index{n} * n);
    const auto sides = Rf_isNull(b) ? std::nullopt : std::optional(batch_of(b, Index{n} * width));
    const Batches found = what == "solve"         ? batch_solve(x, sides, n, where)
                          : what == "determinant" ? batch_determinant(x, n, where)
                          : what == "chol"        ? batch_cholesky(x, n, where)
                                                  : batch_eigen(x, n, what == "eigen", where);
    Rcpp::List results(found.size());
    for (R_xlen_t i = 0; i < results.size(); i++) results[i] = new_object(found[i], Rank::matrix);
    return results;
  });
}
