#pragma once

#include "sparse/csr.h"
#include "vcl/iterative.h"

namespace gpumat {

enum class Incomplete : std::uint8_t { lu, cholesky };

// Solves with factors that have only the entries of `a`. Both steps are sequential, so they run on
// the host, in double. Throws if a pivot is zero, or for Cholesky negative.
Operator incomplete_inverse(const Csr& a, Incomplete kind);

}  // namespace gpumat
