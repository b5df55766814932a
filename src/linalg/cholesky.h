#pragma once

#include "work/work.h"

namespace gpumat {

// The upper Cholesky factor of `a`, of which it reads the upper triangle and spoils all. The first
// leading minor that is not positive puts a NaN on the diagonal.
Work cholesky_factor(const Work& a);

}  // namespace gpumat
