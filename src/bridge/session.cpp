#include "bridge/session.h"

#include "memory/recovery.h"

namespace gpumat {
namespace {

void signal_warnings() {
  for (const std::string& message : take_warnings()) r_function("warn")(message);
}

// R's handlers jump out of this.
void signal_error(const Error& error) {
  signal_warnings();
  Rcpp::List figures;
  for (const auto& [name, value] : error.figures()) figures[name] = value;
  r_function("signal_error")(error.kind(), std::string(error.what()), figures);
}

}  // namespace

Rcpp::Function r_function(const char* name) {
  return Rcpp::Environment::namespace_env("gpumat")[name];
}

SEXP run_guarded(const std::function<SEXP()>& body) {
  try {
    const Rcpp::Shield<SEXP> result(with_recovery(body));
    signal_warnings();
    return result;
  } catch (const Error& error) {
    signal_error(error);
  } catch (const std::bad_alloc&) {
    signal_error(MemoryError("The host is out of memory. Remove large objects, then try again."));
  }
  return R_NilValue;
}

SEXP unless_too_large(const std::function<SEXP()>& body) {
  return guarded([&]() -> SEXP {
    try {
      return body();
    } catch (const DriverShortage&) {
      throw;
    } catch (const MemoryError&) {
      return R_NilValue;
    }
  });
}

void collect_garbage(Collection depth) { r_function("collect_garbage")(depth == Collection::full); }

}  // namespace gpumat
