// The iterative solvers. R has checked the shapes, and given each operand the same floating type.

#include "bridge/operands.h"
#include "bridge/primitives.h"
#include "bridge/sparse.h"
#include "bridge/vectors.h"
#include "fuse/convert.h"
#include "sparse/times_dense.h"
#include "vcl/incomplete.h"
#include "vcl/solver_scope.h"

using namespace gpumat;

namespace {

// For NULL, a sparse or dense matrix, or the result of cpp_incomplete_inverse().
Operator operator_of(SEXP x) {
  if (Rf_isNull(x)) return nullptr;
  if (TYPEOF(x) == EXTPTRSXP) return *Rcpp::XPtr<Operator>(x);
  if (is_sparse(x)) {
    return [a = csr_of(x)](const Work& to, const Work& from) { assign_product(to, a, from); };
  }
  const Array dense = array_of(x);
  return [a = Work::reading(dense, dense.type())](const Work& to, const Work& from) {
    to.assign_product(a, from);
  };
}

}  // namespace

// [[Rcpp::export(rng = false)]]
SEXP cpp_check_unknowns(double count, const std::string& type) {
  return guarded([&] { SolverScope::check_length(static_cast<Index>(count), parse_type(type)); });
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_incomplete_inverse(SEXP a, bool is_cholesky) {
  return primitive("incomplete_inverse", {a}, [&] {
    const Incomplete kind = is_cholesky ? Incomplete::cholesky : Incomplete::lu;
    return Rcpp::XPtr<Operator>(new Operator(incomplete_inverse(csr_of(a), kind)));
  });
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_iterate(SEXP a, SEXP preconditioner, SEXP b, const std::string& method, double tolerance,
                 int most_steps) {
  return primitive("iterate", {a, preconditioner, b}, [&] {
    const Array side = array_of(b);
    const Operator matrix = operator_of(a);
    const Operator inverse = operator_of(preconditioner);
    const auto [x, steps] =
        iterate(matrix, inverse, Work::reading(side.is_whole() ? side : copied(side), side.type()),
                {method, tolerance, most_steps});
    const Rcpp::RObject solution = new_object(x, Rank::vector);
    return Rcpp::List::create(Rcpp::Named("x") = solution,
                              Rcpp::Named("steps") = static_cast<int>(steps));
  });
}
