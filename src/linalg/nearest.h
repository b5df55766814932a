#pragma once

#include "array/array.h"

namespace gpumat {

// For each row of `x`, the number of the first row of `centres` that is nearest to it, from 1. Both
// are finite and not empty. `x` is floating, and `centres` are dense doubles.
Array nearest_centres(const Array& x, const HostView& centres);

}  // namespace gpumat
