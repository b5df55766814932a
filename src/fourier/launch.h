#pragma once

// One transform whose length has only small factors, on matrices that are on the device.

#include <optional>

#include "work/work.h"

namespace gpumat {

// Whether no prime factor is over 13.
bool is_smooth(Index length);

// What happens to the points on their way in and out, in this order.
struct Ends {
  bool conjugates_input = false;
  std::optional<Work> before = std::nullopt;  // its conjugates multiply the input
  std::optional<Work> after = std::nullopt;   // it multiplies the output
  double scale = 1;
  bool conjugates_output = false;
  // The largest size among the points of each slab of inner x length. A transform with `before`
  // starts by bringing that far from both ends of the range, and one without ends by undoing this.
  std::optional<Work> sizes = std::nullopt;
};

// The cells of `x` are inner x `given` x the rest. The middle axis is padded with zeros to `length`
// and transformed, and the first `kept` points make a new column.
struct Axis {
  Index inner, given, length, kept;
};

Work transformed(const Work& x, const Axis& axis, const Ends& ends);

}  // namespace gpumat
