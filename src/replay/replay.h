#pragma once

#include "replay/step.h"

namespace gpumat {

using Recordings = std::vector<std::shared_ptr<const Recording>>;

struct Replayed {
  Rcpp::RObject value;
  bool is_visible;
  const Recording* recording;
};

// Runs the steps of the first recording, and goes over to another wherever that one expects what a
// step has given. If none does, or a step would warn or fail, it leaves no trace and gives nothing.
std::optional<Replayed> replay(const Recordings& recordings, SEXP frame);

}  // namespace gpumat
