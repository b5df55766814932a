#pragma once

// Calling R from C++, and reporting to it.

#include <Rcpp/Lightest>
#include <functional>

#include "core/error.h"
#include "core/progress.h"

namespace gpumat {

// Other packages' threads may read an object, and no R code can run on them.
bool is_r_thread();

// Throws if the user has interrupted.
void check_interrupt();

Console& r_console();

// One of the package's R functions. A jump out of it unwinds the C++ stack as an exception.
Rcpp::Function r_function(const char* name);

// Calls one on a user's value, which might be code that must not run, and a name for it.
inline SEXP call_quoted(const char* function, SEXP value, const char* name) {
  const Rcpp::Shield<SEXP> quoted(Rf_lang2(R_QuoteSymbol, value));
  return r_function(function)(static_cast<SEXP>(quoted), name);
}

// R has no 64-bit integers.
inline double number(std::int64_t value) { return static_cast<double>(value); }

// Makes it a classed condition. R's handlers jump out of this.
void signal_error(const Error& error);

SEXP run_guarded(const std::function<SEXP()>& body);

// Runs the body of a binding, and again if the memory layer can recover from its failure. Errors
// and warnings become classed conditions once it has unwound.
template <class Body>
SEXP guarded(const Body& body) {
  return run_guarded([&body]() -> SEXP {
    if constexpr (std::is_void_v<decltype(body())>) {
      body();
      return R_NilValue;
    } else {
      return Rcpp::wrap(body());
    }
  });
}

// The value of `body`, or NULL if it does not fit the budget.
SEXP unless_too_large(const std::function<SEXP()>& body);

}  // namespace gpumat
