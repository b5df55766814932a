#pragma once

// Many small problems in one launch. A batch is a matrix with a column for each member, which holds
// that member's cells in R's order. One of a single column is recycled.

#include <optional>

#include "array/array.h"

namespace gpumat {

// The sides of a member's product. The left operand is stored as depth x rows if it `is_crossed`.
struct BatchSides {
  Index rows, cols, depth;
  bool is_crossed;
};

Array batch_product(const Array& a, const Array& b, const BatchSides& sides,
                    const Placement& where);

// These take members of side n, and give a row of failures as batch_team.cl has them, and then
// their results. A member that fails has NA there. They give nothing if one member might outlast a
// display's watchdog.
using Batches = std::vector<Array>;

// Without `b`, the inverses.
Batches batch_solve(const Array& a, const std::optional<Array>& b, Index n, const Placement& where);

// The logarithm of the size, above the sign.
Batches batch_determinant(const Array& a, Index n, const Placement& where);

Batches batch_cholesky(const Array& a, Index n, const Placement& where);

// The values, and then any vectors.
Batches batch_eigen(const Array& a, Index n, bool with_vectors, const Placement& where);

}  // namespace gpumat
