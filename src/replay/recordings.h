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

  // `state` is the environment in R that owns it.
  explicit CompiledFunction(SEXP state);

  // Nothing if the function must run as it is.
  std::optional<Replayed> call(SEXP frame);

  const Counts& counts() const { return counts_; }
  std::size_t size() const { return recordings_.size(); }

 private:
  std::optional<Replayed> replayed(SEXP frame);
  std::optional<Replayed> replayed_and_counted(SEXP frame);
  bool record(SEXP frame);
  void add(Recording recording);

  Recordings recordings_;  // the latest to be used comes first
  SEXP state_;

  // A list of the recordings' R objects and the function's environment. These often lead back to
  // the state, so they must last only as long as that does, or neither would ever be collected.
  SEXP held_;

  Counts counts_;
  int misses_in_a_row_ = 0, calls_to_wait_ = 0, patience_ = 0;
};

}  // namespace gpumat
