#pragma once

// Products with a sparse operand, in a floating type. Nearly full ones are made dense, if that
// fits and changes no result. Each throws MemoryError if it does not fit as it is.

#include "sparse/csr.h"

namespace gpumat {

Array multiply(const Csr& a, const Array& b, DType type);
Csr multiply(const Csr& a, const Csr& b, DType type);

}  // namespace gpumat
