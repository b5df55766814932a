#pragma once

// The caller's matrices, on their way to the device and back.

#include "intercept/routine.h"
#include "linalg/triangular.h"

namespace gpumat::intercept {

inline Triangle triangle_of(Flag uplo) { return is(uplo, 'U') ? Triangle::upper : Triangle::lower; }

inline HostView cells_at(const double* data, int rows, int cols, Int lead) {
  return {const_cast<double*>(data), DType::float64, {rows, cols, 1, *lead}};
}

// It may go on reading the caller's memory.
Array operand(const HostView& cells, const Placement& where);

// Declines the call unless every cell is.
Array finite(const Array& x);

// That triangle, and zeros in place of whatever the other holds.
Array only(Triangle triangle, const Array& x, bool with_diagonal = true);

// The symmetric matrix that has this upper triangle.
Array mirrored(const Array& upper);

Array identity(Index side, const Placement& where);

// alpha x + beta old, without reading `old` if beta is 0.
Array blended(double alpha, const Array& x, double beta, const HostView& old);

// Downloads `x` now, and gives what copies it into place, or only one triangle of it.
Commit staged(const Array& x, const HostView& place, std::optional<Triangle> triangle = {});

// For a place that holds no input, and so may be written at once.
Commit delivered(const Array& x, const HostView& place);

// All of those, and then LAPACK's `info`.
Commit succeeding(std::vector<Commit> commits, int* info, int value = 0);

}  // namespace gpumat::intercept
