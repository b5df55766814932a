#pragma once

// Questions about an environment, in whichever way this version of R allows them.

#include <Rcpp/Lightest>

namespace gpumat {

// It reads no value. Rcpp's exists() does from R 4.5 on, and so fails for a missing argument.
inline bool is_bound(SEXP symbol, SEXP environment) {
#if R_VERSION >= R_Version(4, 2, 0)
  return R_existsVarInFrame(environment, symbol) != FALSE;
#else
  return Rf_findVarInFrame3(environment, symbol, FALSE) != R_UnboundValue;
#endif
}

// Whether a binding that is not active holds a promise that has not been forced.
inline bool is_delayed(SEXP symbol, SEXP environment) {
#if R_VERSION >= R_Version(4, 6, 0)
  return R_GetBindingType(symbol, environment) == R_BindingTypeDelayed;
#else
  SEXP value = Rf_findVarInFrame(environment, symbol);
  return TYPEOF(value) == PROMSXP && PRVALUE(value) == R_UnboundValue;
#endif
}

inline SEXP parent_of(SEXP environment) {
#if R_VERSION >= R_Version(4, 5, 0)
  return R_ParentEnv(environment);
#else
  return ENCLOS(environment);
#endif
}

}  // namespace gpumat
