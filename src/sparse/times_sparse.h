#pragma once

#include "sparse/csr.h"

namespace gpumat {

// a %*% b, for operands of one floating type. It forms all the terms, sorts those of each row by
// column, and adds those of each cell. If the terms do not fit, it takes fewer rows at a time.
Csr product_by_terms(const Csr& a, const Csr& b);

}  // namespace gpumat
