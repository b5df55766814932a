// The routines of level 3 that R and its packages call.

#include "blas/product.h"
#include "intercept/matrices.h"
#include "linalg/solvers.h"

namespace gpumat::intercept {
namespace {

// The operand of that shape, which is stored as its transpose unless `trans` is N.
Array turned(Flag trans, Real data, int rows, int cols, Int lead, const Placement& where) {
  if (is(trans, 'N')) return finite(operand(cells_at(data, rows, cols, lead), where));
  return finite(operand(cells_at(data, cols, rows, lead), where)).transposed();
}

double product_of(double a, double b, double c = 1) { return a * b * c; }

}  // namespace

GPUMAT_ROUTINE dgemm_(Flag transa, Flag transb, Int m, Int n, Int k, Real alpha, Real a, Int lda,
                      Real b, Int ldb, Real beta, double* c, Int ldc) {
  GPUMAT_CALLED("dgemm");
  const double work = 2 * product_of(*m, *n, *k);
  // Even checking the arguments would slow a loop of tiny products.
  if (passes_untimed(routine, work)) {
    return call_real(routine, transa, transb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);
  }
  const bool is_valid = is_among(transa, "NTC") && is_among(transb, "NTC") &&
                        std::min({*m, *n, *k}) >= 0 && leads(lda, is(transa, 'N') ? *m : *k) &&
                        leads(ldb, is(transb, 'N') ? *k : *n) && leads(ldc, *m);
  const double cells = product_of(*k, *m + 0.0 + *n) + product_of(*m, *n, *beta == 0 ? 1 : 3);
  const auto on_device = [=](const Placement& where) {
    const Array product = multiply(turned(transa, a, *m, *k, lda, where),
                                   turned(transb, b, *k, *n, ldb, where), where, "");
    const HostView place = cells_at(c, *m, *n, ldc);
    const Array result = blended(*alpha, product, *beta, place);
    return *beta == 0 ? delivered(result, place) : staged(result, place);
  };
  serve(routine, {is_valid, *alpha == 0 ? 0 : work, cells}, on_device, transa, transb, m, n, k,
        alpha, a, lda, b, ldb, beta, c, ldc);
}

GPUMAT_ROUTINE dsyrk_(Flag uplo, Flag trans, Int n, Int k, Real alpha, Real a, Int lda, Real beta,
                      double* c, Int ldc) {
  GPUMAT_CALLED("dsyrk");
  const double work = product_of(*n, *n, *k);
  if (passes_untimed(routine, work)) {
    return call_real(routine, uplo, trans, n, k, alpha, a, lda, beta, c, ldc);
  }
  const bool is_valid = is_among(uplo, "UL") && is_among(trans, "NTC") && std::min(*n, *k) >= 0 &&
                        leads(lda, is(trans, 'N') ? *n : *k) && leads(ldc, *n);
  const auto on_device = [=](const Placement& where) {
    const Array x = turned(trans, a, *n, *k, lda, where);
    const HostView place = cells_at(c, *n, *n, ldc);
    return staged(blended(*alpha, multiply(x, x.transposed(), where, ""), *beta, place), place,
                  triangle_of(uplo));
  };
  serve(routine, {is_valid, *alpha == 0 ? 0 : work, product_of(*n, *k + 2.0 * *n)}, on_device, uplo,
        trans, n, k, alpha, a, lda, beta, c, ldc);
}

GPUMAT_ROUTINE dtrsm_(Flag side, Flag uplo, Flag transa, Flag diag, Int m, Int n, Real alpha,
                      Real a, Int lda, double* b, Int ldb) {
  GPUMAT_CALLED("dtrsm");
  const bool is_left = is(side, 'L');
  const int order = is_left ? *m : *n;
  const bool is_valid = is_among(side, "LR") && is_among(uplo, "UL") && is_among(transa, "NTC") &&
                        is_among(diag, "NU") && std::min(*m, *n) >= 0 && leads(lda, order) &&
                        leads(ldb, *m);
  const auto on_device = [=](const Placement& where) {
    const bool is_unit = is(diag, 'U');
    const Array t =
        finite(only(triangle_of(uplo), operand(cells_at(a, order, order, lda), where), !is_unit));
    const HostView place = cells_at(b, *m, *n, ldb);
    const Array sides = operand(place, where);
    // From the right, it is the transposed system.
    const bool turns = is(transa, 'N') != is_left;
    const Array x = finite(triangular_solution(
        turns ? t.transposed() : t, is(uplo, 'U') != turns ? Triangle::upper : Triangle::lower,
        is_unit ? Diagonal::ones : Diagonal::stored, is_left ? sides : sides.transposed(), where));
    return staged(blended(*alpha, is_left ? x : x.transposed(), 0, place), place);
  };
  const double cells = product_of(order, order) + product_of(*m, *n, 3);
  serve(routine, {is_valid, *alpha == 0 ? 0 : product_of(*m, *n, order), cells, 5e-7 * order},
        on_device, side, uplo, transa, diag, m, n, alpha, a, lda, b, ldb);
}

}  // namespace gpumat::intercept
