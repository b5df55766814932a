// LAPACK's symmetric eigenproblem and singular value decomposition. They need none of the caller's
// workspace, and leave `a` as it was, which their contracts allow.

#include "intercept/matrices.h"
#include "linalg/eigen.h"
#include "linalg/foresight.h"
#include "linalg/svd.h"

namespace gpumat::intercept {

GPUMAT_ROUTINE dsyevr_(Flag jobz, Flag range, Flag uplo, Int n, double* a, Int lda, Real vl,
                       Real vu, Int il, Int iu, Real abstol, int* m, double* w, double* z, Int ldz,
                       int* isuppz, double* work, Int lwork, int* iwork, Int liwork, int* info) {
  GPUMAT_CALLED("dsyevr");
  const bool with_vectors = is(jobz, 'V');
  const bool has_range = is(range, 'A') || (is(range, 'V') && *vl < *vu) ||
                         (is(range, 'I') && 1 <= *il && *il <= *iu && *iu <= *n);
  const bool is_valid = is_among(jobz, "NV") && has_range && is_among(uplo, "UL") && *n >= 0 &&
                        leads(lda, *n) && leads(ldz, with_vectors ? *n : 1) &&
                        leads(lwork, 26 * *n) && leads(liwork, 10 * *n);
  const auto on_device = [=](const Placement& where) {
    foresee_factorisation("eigen", where, *n, *n);
    const Array x = finite(only(triangle_of(uplo), operand(cells_at(a, *n, *n, lda), where)));
    const Eigensystem system =
        symmetric_eigensystem(is(uplo, 'L') ? x : x.transposed(), where, with_vectors);
    const std::vector<double> rising(system.values.rbegin(), system.values.rend());
    const auto up_to = [&](Real bound) {
      return static_cast<int>(std::upper_bound(rising.begin(), rising.end(), *bound) -
                              rising.begin());
    };
    const int first = is(range, 'A') ? 0 : is(range, 'I') ? *il - 1 : up_to(vl);
    const int count = (is(range, 'A') ? *n : is(range, 'I') ? *iu : up_to(vu)) - first;
    if (system.vectors && count > 0) {
      std::vector<Index> columns(count);
      for (int j = 0; j < count; j++) columns[j] = *n - 1 - first - j;
      delivered(system.vectors->columns_at(columns).array(), cells_at(z, *n, count, ldz));
    }
    const Commit rest = [=] {
      *m = count;
      std::copy_n(rising.begin() + first, count, w);
      for (int j = 0; j < 2 * count && with_vectors; j++) isuppz[j] = j % 2 == 0 ? 1 : *n;
      work[0] = 26.0 * *n;
      *iwork = 10 * *n;
    };
    return succeeding({rest}, info);
  };
  const double cells = 1.0 * *n * *n;
  serve(routine, {is_valid, (with_vectors ? 30 : 20) * cells * *n, 2 * cells, 2e-5 * *n}, on_device,
        jobz, range, uplo, n, a, lda, vl, vu, il, iu, abstol, m, w, z, ldz, isuppz, work, lwork,
        iwork, liwork, info);
}

GPUMAT_ROUTINE dgesdd_(Flag jobz, Int m, Int n, double* a, Int lda, double* s, double* u, Int ldu,
                       double* vt, Int ldvt, double* work, Int lwork, int* iwork, int* info) {
  GPUMAT_CALLED("dgesdd");
  const int least = std::min(*m, *n);
  const int nu = is(jobz, 'N') ? 0 : is(jobz, 'A') ? *m : least;
  const int nv = is(jobz, 'N') ? 0 : is(jobz, 'A') ? *n : least;
  // With O, the vectors of the longer side take the place of `a`.
  const bool has_u_in_a = is(jobz, 'O') && *m >= *n;
  const bool has_v_in_a = is(jobz, 'O') && *m < *n;
  const double least_workspace = least * (7.0 + (nu == 0 ? 0 : 3.0 * least));
  const bool is_valid = is_among(jobz, "NSAO") && least >= 0 && leads(lda, *m) &&
                        leads(ldu, nu == 0 || has_u_in_a ? 1 : *m) &&
                        leads(ldvt, has_v_in_a ? 1 : nv) &&
                        *lwork >= std::max(1.0, least_workspace);
  const auto on_device = [=](const Placement& where) {
    foresee_factorisation("svd", where, *m, *n);
    const SingularSystem system =
        singular_system(finite(operand(cells_at(a, *m, *n, lda), where)), where, nu, nv);
    std::vector<Commit> commits{[=, values = system.values] {
      std::copy(values.begin(), values.end(), s);
      work[0] = *lwork;
    }};
    if (system.u && system.v) {
      const Array left = system.u->array();
      const Array right = Work::copy_of(system.v->transposed().array(), where).array();
      commits.push_back(has_u_in_a ? staged(left, cells_at(a, *m, nu, lda))
                                   : delivered(left, cells_at(u, *m, nu, ldu)));
      commits.push_back(has_v_in_a ? staged(right, cells_at(a, nv, *n, lda))
                                   : delivered(right, cells_at(vt, nv, *n, ldvt)));
    }
    return succeeding(commits, info);
  };
  const double cells = 1.0 * *m * *n;
  const double flops =
      (nu == 0 ? 60.0 : 100.0) * least * least * least + 10 * cells * std::max(least, nu);
  serve(routine,
        {is_valid, least == 0 ? 0 : flops, cells + 1.0 * *m * nu + 1.0 * *n * nv, 4e-5 * least},
        on_device, jobz, m, n, a, lda, s, u, ldu, vt, ldvt, work, lwork, iwork, info);
}

}  // namespace gpumat::intercept
