// Factorisations and distances. R has checked the shapes, and given each operand the floating type
// of the result.

#include "bridge/operands.h"
#include "bridge/session.h"
#include "linalg/cholesky.h"
#include "linalg/distance.h"
#include "linalg/eigen.h"
#include "linalg/lu.h"
#include "linalg/qr.h"
#include "linalg/reflectors.h"
#include "linalg/svd.h"
#include "linalg/triangular.h"

using namespace gpumat;
using Rcpp::List;
using Rcpp::Named;
using Rcpp::RObject;

namespace {

Work copy_of(SEXP object, const std::vector<SEXP>& operands) {
  return Work::copy_of(array_of(object), common_placement(operands));
}

RObject matrix_of(const Work& x) { return new_object(x.array(), Rank::matrix); }

RObject matrix_of(const std::optional<Work>& x) { return x ? matrix_of(*x) : RObject(); }

}  // namespace

// [[Rcpp::export(rng = false)]]
SEXP cpp_lu(SEXP x) {
  return guarded([&] {
    const OpScope scope("lu");
    const Lu lu = factor_lu(array_of(x), common_placement({x}));
    const std::vector<double> diagonal = lu.factors.diagonal().values();
    return List::create(Named("factors") = matrix_of(lu.factors), Named("rows") = lu.rows,
                        Named("sign") = lu.sign, Named("diagonal") = diagonal);
  });
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_cholesky(SEXP x) {
  return guarded([&] {
    const OpScope scope("chol");
    const Work r = cholesky_factor(copy_of(x, {x}));
    const std::vector<double> diagonal = r.diagonal().values();
    return List::create(Named("factor") = matrix_of(r), Named("diagonal") = diagonal);
  });
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_solve_triangular(SEXP t, SEXP b, bool lower, bool unit) {
  return guarded([&] {
    const OpScope scope("trsm");
    const Work x = copy_of(b, {t, b});
    solve_triangular(Work::reading(array_of(t), x.array().type()),
                     lower ? Triangle::lower : Triangle::upper,
                     unit ? Diagonal::ones : Diagonal::stored, x);
    return matrix_of(x);
  });
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_qr(SEXP x, double tolerance) {
  return guarded([&] {
    const OpScope scope("qr");
    const Work a = copy_of(x, {x});
    const QrSummary summary = factor_qr(a, tolerance);
    return List::create(Named("qr") = matrix_of(a), Named("rank") = summary.rank,
                        Named("qraux") = summary.leading, Named("pivot") = summary.columns);
  });
}

// As many reflectors as `leading`, a base vector, has values.
// [[Rcpp::export(rng = false)]]
SEXP cpp_reflect(SEXP qr, SEXP leading, SEXP y, bool transposed) {
  return guarded([&] {
    const OpScope scope("reflect");
    const Work c = copy_of(y, {qr, y});
    const DType type = c.array().type();
    Reflectors{Work::reading(array_of(qr), type),
               Work::reading(operand_array(leading, c.placement()), type)}
        .apply_to(c, transposed);
    return matrix_of(c);
  });
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_symmetric_eigen(SEXP x, bool with_vectors) {
  return guarded([&] {
    const OpScope scope("eigen");
    const Eigensystem system =
        symmetric_eigensystem(array_of(x), common_placement({x}), with_vectors);
    return List::create(Named("values") = system.values,
                        Named("vectors") = matrix_of(system.vectors));
  });
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_svd(SEXP x, int nu, int nv) {
  return guarded([&] {
    const OpScope scope("svd");
    const SingularSystem system = singular_system(array_of(x), common_placement({x}), nu, nv);
    return List::create(Named("d") = system.values, Named("u") = matrix_of(system.u),
                        Named("v") = matrix_of(system.v));
  });
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_distances(SEXP x, SEXP y, const std::string& metric, double power) {
  return guarded([&] {
    return new_object(
        distances(array_of(x), array_of(y), {metric, power}, common_placement({x, y})),
        Rank::matrix);
  });
}
