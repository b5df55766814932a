// What other packages' C code does to a vector, for test-foreign.R.

#define R_NO_REMAP
#include <Rinternals.h>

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

// As an optimiser does: it keeps one pointer into its own copy, and writes between calls of `f`.
extern "C" SEXP try_values(SEXP x, SEXP values, SEXP f) {
  SEXP own = PROTECT(Rf_duplicate(x));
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
