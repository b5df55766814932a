#pragma once

// What a compiled function has learnt, and how it runs a call: by a replay, by recording it first,
// or not at all.

#include "replay/replay.h"

namespace gpumat {

class CompiledFunction {
 public:
  struct Counts {
    double calls = 0, replays = 0, recorded = 0;
    double launches = 0, waits = 0;  // in the replay that followed the latest recording
  };

  // Nothing if the function must run as it is. `state` is its environment in R.
  std::optional<Replayed> call(SEXP state, SEXP frame);

  const Counts& counts() const { return counts_; }
  std::size_t size() const { return recordings_.size(); }

 private:
  std::optional<Replayed> replayed(SEXP frame);
  std::optional<Replayed> replayed_and_counted(SEXP frame);
  bool record(SEXP state, SEXP frame);
  void add(Recording recording);

  Recordings recordings_;  // the latest to be used comes first
  Rcpp::RObject environment_;
  Counts counts_;
  int misses_in_a_row_ = 0, calls_to_wait_ = 0, patience_ = 0;
};

}  // namespace gpumat
