#pragma once

#include "sparse/csr.h"

namespace gpumat {

// In that floating type. It throws MemoryError if it does not fit.
Array column_sums(const Csr& x, DType type);

}  // namespace gpumat
