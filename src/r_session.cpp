#include "r_session.h"

#include "memory/host_runtime.h"

namespace gpumat {

Rcpp::Function r_function(const char* name) {
  return Rcpp::Environment::namespace_env("gpumat")[name];
}

void signal_error(const Error& error) {
  Rcpp::List figures;
  for (const auto& [name, value] : error.figures()) figures[name] = value;
  r_function("signal_error")(error.kind(), std::string(error.what()), figures);
}

void signal_warnings() {
  for (const std::string& message : take_warnings()) r_function("warn")(message);
}

void collect_garbage(Collection depth) { r_function("collect_garbage")(depth == Collection::full); }

}  // namespace gpumat
