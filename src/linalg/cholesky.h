#pragma once

#include "work/work.h"

namespace gpumat {

// Overwrites the upper triangle of `a` with its Cholesky factor, and leaves the rest undefined. If
// a leading minor is not positive, the diagonal is NaN from there on.
void factor_cholesky(const Work& a);

}  // namespace gpumat
