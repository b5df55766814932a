#pragma once

// Elimination without pivoting on the first rows of a matrix, in one launch. `from` and `to` have
// one shape and share no memory, and only the cells of `to` on and above the diagonal change.

#include "work/work.h"

namespace gpumat {

// The most rows that a band may have.
Index band_height(const Device& device);

// The first rows of the Cholesky factor of a matrix that starts with the rows `from`. It reads only
// the upper triangle. A pivot that is not positive becomes NaN.
void eliminate_symmetric(const Work& from, const Work& to);

// Given orthonormal rows, the Householder vectors that take each to its axis, as the rows of `to`,
// and in `signs` whether it lands on 1 or -1 (Ballard and others, 2015).
void eliminate_orthonormal(const Work& from, const Work& to, const Work& signs);

}  // namespace gpumat
