#include "bridge/primitives.h"

namespace gpumat {
namespace {

Rcpp::RObject& current_watcher() {
  static auto* watcher = new Rcpp::RObject;
  return *watcher;
}

}  // namespace

SEXP exchange_watcher(SEXP watcher) { return std::exchange(current_watcher(), watcher); }

SEXP watched(const char* name, Operands operands, SEXP result, const Settings& settings) {
  if (current_watcher().isNULL() || Rf_isNull(result)) return result;
  const Rcpp::RObject kept = result;
  const Rcpp::Function watcher(current_watcher());
  watcher(name, Rcpp::List(operands.begin(), operands.end()), kept,
          Rcpp::List::create(Rcpp::Named("op") = std::string(settings.op),
                             Rcpp::Named("flag") = settings.flag,
                             Rcpp::Named("margin") = settings.margin));
  return kept;
}

}  // namespace gpumat
