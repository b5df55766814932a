// LAPACK's LU and Cholesky routines. A matrix that has no such factors is left to the real ones,
// which say how far they got.

#include <cfloat>
#include <cmath>
#include <numeric>

#include "blas/product.h"
#include "fuse/reduce.h"
#include "index/selection.h"
#include "intercept/matrices.h"
#include "linalg/cholesky.h"
#include "linalg/foresight.h"
#include "linalg/solvers.h"

namespace gpumat::intercept {
namespace {

double cube(double n) { return n * n * n; }
double square(double n) { return n * n; }

Lu checked_lu(const HostView& a, const Placement& where) {
  if (a.layout.rows < a.layout.cols) throw Declined{"variant"};
  foresee_factorisation("solve", where, a.layout.rows, a.layout.cols);
  const Array x = finite(operand(a, where));
  Lu lu = x.rows() == x.cols() ? lu_of(x, where) : factor_lu(x, where);
  const std::vector<double> pivots = diagonal_of(finite(lu.factors));
  if (std::count(pivots.begin(), pivots.end(), 0) > 0) throw Declined{"singular"};
  return lu;
}

// LAPACK has the permutation as the row that each was exchanged with in its turn.
Commit staged_exchanges(const Lu& lu, int* ipiv) {
  std::vector<int> row_at(lu.rows.size());
  std::iota(row_at.begin(), row_at.end(), 0);
  std::vector<int> place_of = row_at;
  std::vector<int> partners(lu.factors.cols());
  for (std::size_t i = 0; i < partners.size(); i++) {
    const int partner = place_of[lu.rows[i] - 1];
    partners[i] = partner + 1;
    place_of[row_at[i]] = partner;
    row_at[partner] = row_at[i];
  }
  return [partners, ipiv] { std::copy(partners.begin(), partners.end(), ipiv); };
}

// The stored triangle as an upper one, or the other way round.
Array as_upper(Flag uplo, const Array& x) { return is(uplo, 'U') ? x : x.transposed(); }

Array upper_part(Flag uplo, const HostView& a, const Placement& where) {
  return as_upper(uplo, finite(only(triangle_of(uplo), operand(a, where))));
}

bool is_valid_square(Flag uplo, Int n, Int lda) {
  return is_among(uplo, "UL") && *n >= 0 && leads(lda, *n);
}

}  // namespace

GPUMAT_ROUTINE dgetrf_(Int m, Int n, double* a, Int lda, int* ipiv, int* info) {
  GPUMAT_CALLED("dgetrf");
  const auto on_device = [=](const Placement& where) {
    const HostView place = cells_at(a, *m, *n, lda);
    const Lu lu = checked_lu(place, where);
    return succeeding({staged(lu.factors, place), staged_exchanges(lu, ipiv)}, info);
  };
  const double cells = 1.0 * *m * *n;
  serve(routine,
        {std::min(*m, *n) >= 0 && leads(lda, *m), cells * std::min(*m, *n), 3 * cells, 4e-6 * *n},
        on_device, m, n, a, lda, ipiv, info);
}

GPUMAT_ROUTINE dgesv_(Int n, Int nrhs, double* a, Int lda, int* ipiv, double* b, Int ldb,
                      int* info) {
  GPUMAT_CALLED("dgesv");
  const auto on_device = [=](const Placement& where) {
    if (*nrhs == 0) throw Declined{"variant"};
    const HostView factors = cells_at(a, *n, *n, lda);
    const HostView solution = cells_at(b, *n, *nrhs, ldb);
    const Lu lu = checked_lu(factors, where);
    std::vector<Index> rows(lu.rows.begin(), lu.rows.end());
    for (Index& row : rows) row--;
    const Array sides = finite(operand(solution, where));
    Array x = gather(sides.buffer, {Offsets::from(std::move(rows)), {*nrhs, 0, *n}}, where.home);
    x = triangular_solution(lu.factors, Triangle::lower, Diagonal::ones, x, where);
    x = triangular_solution(lu.factors, Triangle::upper, Diagonal::stored, x, where);
    return succeeding(
        {staged(finite(x), solution), staged(lu.factors, factors), staged_exchanges(lu, ipiv)},
        info);
  };
  serve(routine,
        {std::min(*n, *nrhs) >= 0 && leads(lda, *n) && leads(ldb, *n),
         square(*n) * (*n + 2.0 * *nrhs), 3.0 * *n * (*n + 0.0 + *nrhs), 5e-6 * *n},
        on_device, n, nrhs, a, lda, ipiv, b, ldb, info);
}

// R's solve() calls it after dgesv, and it would then be the longest part. The real library's
// estimator asks for the solutions that it needs.
GPUMAT_ROUTINE dgecon_(Flag norm, Int n, Real a, Int lda, Real anorm, double* rcond, double* work,
                       int* iwork, int* info) {
  GPUMAT_CALLED("dgecon");
  static Routine estimator{"dlacn2"};
  const auto on_device = [=, &routine](const Placement& where) {
    const Array factors = finite(operand(cells_at(a, *n, *n, lda), where));
    const HostView cells = cells_at(work, *n, 1, n);
    double estimate = 0;
    std::array<int, 3> memory{};
    for (int request = 0;;) {
      call_real(routine_for(estimator, routine.real), n, work + *n, work, iwork, &estimate,
                &request, memory.data());
      if (request == 0) break;
      const bool turns = (request == 1) == is(norm, 'I');
      const Array t = turns ? factors.transposed() : factors;
      const Array halfway =
          triangular_solution(t, Triangle::lower, turns ? Diagonal::stored : Diagonal::ones,
                              operand(cells, where), where);
      to_host(finite(triangular_solution(
                  t, Triangle::upper, turns ? Diagonal::ones : Diagonal::stored, halfway, where)),
              cells);
    }
    if (!std::isnormal(estimate)) throw Declined{"not finite"};
    return succeeding({[=] { *rcond = 1 / estimate / *anorm; }}, info);
  };
  const bool is_valid = (*norm == '1' || is_among(norm, "OI")) && *n >= 0 && leads(lda, *n) &&
                        *anorm > 0 && std::isfinite(*anorm);
  serve(routine, {is_valid, 5000 * square(*n), square(*n), 5e-6 * *n}, on_device, norm, n, a, lda,
        anorm, rcond, work, iwork, info);
}

GPUMAT_ROUTINE dpotrf_(Flag uplo, Int n, double* a, Int lda, int* info) {
  GPUMAT_CALLED("dpotrf");
  const auto on_device = [=](const Placement& where) {
    const HostView place = cells_at(a, *n, *n, lda);
    foresee_factorisation("chol", where, *n, *n);
    const Array r = cholesky_of(upper_part(uplo, place, where), where);
    if (!is_finite(r)) throw Declined{"singular"};
    return succeeding({staged(as_upper(uplo, r), place, triangle_of(uplo))}, info);
  };
  serve(routine, {is_valid_square(uplo, n, lda), cube(*n) / 2, 3 * square(*n), 1e-6 * *n},
        on_device, uplo, n, a, lda, info);
}

GPUMAT_ROUTINE dpotri_(Flag uplo, Int n, double* a, Int lda, int* info) {
  GPUMAT_CALLED("dpotri");
  const auto on_device = [=](const Placement& where) {
    const HostView place = cells_at(a, *n, *n, lda);
    const Array inverse = triangular_solution(upper_part(uplo, place, where), Triangle::upper,
                                              Diagonal::stored, identity(*n, where), where);
    if (!is_finite(inverse)) throw Declined{"singular"};
    const Array result = multiply(inverse, inverse.transposed(), where, "");
    return succeeding({staged(result, place, triangle_of(uplo))}, info);
  };
  serve(routine, {is_valid_square(uplo, n, lda), cube(*n), 3 * square(*n), 1e-6 * *n}, on_device,
        uplo, n, a, lda, info);
}

GPUMAT_ROUTINE dpstrf_(Flag uplo, Int n, double* a, Int lda, int* piv, int* rank, Real tol,
                       double* work, int* info) {
  GPUMAT_CALLED("dpstrf");
  const auto on_device = [=](const Placement& where) {
    const HostView place = cells_at(a, *n, *n, lda);
    const Array upper = upper_part(uplo, place, where);
    const std::vector<double> diagonal = diagonal_of(upper);
    const double largest = *std::max_element(diagonal.begin(), diagonal.end());
    if (largest <= std::max(0.0, *tol)) throw Declined{"singular"};
    const Work whole = Work::copy_of(mirrored(upper), where);
    const PivotedCholesky found =
        pivoted_cholesky(whole, *tol < 0 ? *n * DBL_EPSILON / 2 * largest : *tol);
    const Commit counts = [=, pivots = found.pivots, count = found.rank, left = found.left] {
      if (count < *n) a[place.layout.at(count, count)] = left;
      for (std::size_t i = 0; i < pivots.size(); i++) piv[i] = static_cast<int>(pivots[i] + 1);
      *rank = static_cast<int>(count);
    };
    const Array r = finite(found.factor.array());
    return succeeding({staged(as_upper(uplo, r), place, triangle_of(uplo)), counts}, info,
                      found.rank < *n ? 1 : 0);
  };
  serve(routine, {is_valid_square(uplo, n, lda), 2 * cube(*n), 4 * square(*n), 6e-5 * *n},
        on_device, uplo, n, a, lda, piv, rank, tol, work, info);
}

}  // namespace gpumat::intercept
