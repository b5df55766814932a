// Watching a program: the profiler, and the watcher of primitives.

#include "bridge/primitives.h"
#include "core/profiler.h"

using namespace gpumat;
using Rcpp::List;
using Rcpp::Named;

// [[Rcpp::export(rng = false)]]
void cpp_start_profile() { profiler::start(); }

// [[Rcpp::export(rng = false)]]
bool cpp_is_profiling() { return profiler::is_on(); }

// The reason takes the place of the engine.
// [[Rcpp::export(rng = false)]]
void cpp_record_host_work(const std::string& op, const std::string& reason, double seconds,
                          double bytes) {
  const OpScope scope(op, reason);
  profiler::record(Phase::host, seconds, static_cast<Index>(bytes));
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_stop_profile() {
  std::vector<std::string> op, phase, engine, call;
  std::vector<double> calls, seconds, bytes;
  for (const ProfileRow& row : profiler::stop()) {
    op.push_back(row.op);
    phase.emplace_back(name(row.phase));
    engine.push_back(row.engine);
    call.push_back(row.call);
    calls.push_back(static_cast<double>(row.calls));
    seconds.push_back(row.seconds);
    bytes.push_back(static_cast<double>(row.bytes));
  }
  return List::create(Named("op") = op, Named("phase") = phase, Named("engine") = engine,
                      Named("calls") = calls, Named("seconds") = seconds, Named("bytes") = bytes,
                      Named("call") = call);
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_exchange_watcher(SEXP watcher) { return exchange_watcher(watcher); }
