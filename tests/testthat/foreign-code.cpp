// What other packages' C code does to a vector, for test-foreign.R.

#define R_NO_REMAP
#include <Rinternals.h>

#include <numeric>
#include <thread>
#include <vector>

extern "C" SEXP sum_by_pointer(SEXP x) {
  const double* cells = REAL(x);
  double sum = 0;
  for (R_xlen_t i = 0; i < XLENGTH(x); i++) sum += cells[i];
  return Rf_ScalarReal(sum);
}

extern "C" SEXP sum_by_element(SEXP x) {
  double sum = 0;
  for (R_xlen_t i = 0; i < XLENGTH(x); i++) sum += REAL_ELT(x, i);
  return Rf_ScalarReal(sum);
}

extern "C" SEXP set_in_place(SEXP x, SEXP value) {
  REAL(x)[0] = Rf_asReal(value);
  return R_NilValue;
}

// Each of so many threads asks for the values itself, by pointer or by element.
extern "C" SEXP sums_by_threads(SEXP x, SEXP count, SEXP by_element) {
  SEXP sums = PROTECT(Rf_allocVector(REALSXP, Rf_asInteger(count)));
  std::vector<std::thread> threads(XLENGTH(sums));
  for (std::size_t i = 0; i < threads.size(); i++) {
    threads[i] = std::thread([x, sum = REAL(sums) + i, slowly = Rf_asLogical(by_element)] {
      *sum = 0;
      for (R_xlen_t j = 0; slowly != 0 && j < XLENGTH(x); j++) *sum += REAL_ELT(x, j);
      const double* cells = slowly != 0 ? nullptr : REAL(x);
      if (cells != nullptr) *sum = std::accumulate(cells, cells + XLENGTH(x), 0.0);
    });
  }
  for (std::thread& thread : threads) thread.join();
  UNPROTECT(1);
  return sums;
}

// As an optimiser does: it keeps one pointer into its own copy, and writes between calls of `f`.
// Like Rcpp, it protects the copy by a reference.
extern "C" SEXP try_values(SEXP x, SEXP values, SEXP f) {
  SEXP own = CAR(PROTECT(Rf_list1(Rf_duplicate(x))));
  double* cells = REAL(own);
  SEXP call = PROTECT(Rf_lang2(f, own));
  SEXP results = PROTECT(Rf_allocVector(REALSXP, XLENGTH(values)));
  for (R_xlen_t i = 0; i < XLENGTH(values); i++) {
    cells[0] = REAL(values)[i];
    REAL(results)[i] = Rf_asReal(Rf_eval(call, R_GlobalEnv));
  }
  UNPROTECT(3);
  return results;
}
