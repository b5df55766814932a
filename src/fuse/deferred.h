#pragma once

#include <utility>

#include "array/array.h"

namespace gpumat {

// A recipe that element-wise steps leave pending, because the kernel that takes in their chain may
// be able to make its cells too. Any other kernel has it evaluated, as with every recipe.
class Deferred : public Recipe {};

inline bool is_deferred(const Array& x) {
  return dynamic_cast<const Deferred*>(x.buffer->recipe()) != nullptr;
}

// While it is on, products and sums wait as they do in a replay (blas/around_chains.h). So the call
// that records makes no matrix that its replays do without.
class AsInReplay {
 public:
  explicit AsInReplay(bool is_on) : was_on_(std::exchange(is_on_, is_on)) {}
  ~AsInReplay() { is_on_ = was_on_; }
  AsInReplay(const AsInReplay&) = delete;
  AsInReplay& operator=(const AsInReplay&) = delete;

  static bool is_on() { return is_on_; }

 private:
  static inline bool is_on_ = false;
  bool was_on_;
};

}  // namespace gpumat
