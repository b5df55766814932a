#pragma once

// Calling R from C++, and reporting to it.

#include <Rcpp/Lightest>

#include "core/error.h"

namespace gpumat {

// One of the package's R functions. A jump out of it unwinds the C++ stack as an exception.
Rcpp::Function r_function(const char* name);

// Calls one on a user's value, which might be code that must not run, and a name for it.
inline SEXP call_quoted(const char* function, SEXP value, const char* name) {
  const Rcpp::Shield<SEXP> quoted(Rf_lang2(R_QuoteSymbol, value));
  return r_function(function)(static_cast<SEXP>(quoted), name);
}

// Neither returns if R's handlers jump.
void signal_error(const Error& error);
void signal_warnings();

// Runs the body of a binding. Errors and warnings become classed conditions once it has unwound.
template <class Body>
SEXP guarded(const Body& body) {
  Rcpp::RObject result;
  try {
    if constexpr (std::is_void_v<decltype(body())>) {
      body();
    } else {
      result = Rcpp::wrap(body());
    }
  } catch (const Error& error) {
    signal_error(error);
  } catch (const std::bad_alloc&) {
    signal_error(MemoryError("The host is out of memory. Remove large objects, then try again."));
  }
  signal_warnings();
  return result;
}

}  // namespace gpumat
