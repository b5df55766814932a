#pragma once

// Cutting a sparse matrix into rows, and joining several. None of it sorts.

#include <vector>

#include "sparse/csr.h"

namespace gpumat {

Csr row_block(const Csr& x, Index first_row, Index rows);

// These take at least one part. All have the same type, and the same columns or rows.
Csr stacked(const std::vector<Csr>& parts);
Csr side_by_side(const std::vector<Csr>& parts);

}  // namespace gpumat
