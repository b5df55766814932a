// Batches of small matrices. R has checked the shapes, and no batch is empty.

#include "batch/batch.h"
#include "bridge/operands.h"
#include "bridge/session.h"

using namespace gpumat;

// `sides` are the rows and columns of a product, and its depth.
// [[Rcpp::export(rng = false)]]
SEXP cpp_batch_product(SEXP a, SEXP b, const std::vector<int>& sides, bool is_crossed) {
  return guarded([&] {
    return new_object(
        batch_product(array_of(a), array_of(b), {sides.at(0), sides.at(1), sides.at(2), is_crossed},
                      floating_placement({a, b})),
        Rank::matrix);
  });
}

// A list of matrices, as batch/batch.h has them. `b` may be NULL.
// [[Rcpp::export(rng = false)]]
SEXP cpp_batch_factor(const std::string& what, SEXP a, SEXP b, int n) {
  return guarded([&] {
    const Placement where = floating_placement({a, Rf_isNull(b) ? a : b});
    const Array x = array_of(a);
    const auto sides = Rf_isNull(b) ? std::nullopt : std::optional(array_of(b));
    const Batches found = what == "solve"         ? batch_solve(x, sides, n, where)
                          : what == "determinant" ? batch_determinant(x, n, where)
                          : what == "chol"        ? batch_cholesky(x, n, where)
                                                  : batch_eigen(x, n, what == "eigen", where);
    Rcpp::List results(found.size());
    for (R_xlen_t i = 0; i < results.size(); i++) results[i] = new_object(found[i], Rank::matrix);
    return results;
  });
}
