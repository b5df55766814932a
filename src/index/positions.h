#pragma once

// Steps on vectors of positions, which count from 0. Operands and results are whole buffers.

#include "array/array.h"

namespace gpumat {

Placement integers_on(Device& device);
Array new_indices(Device& device, Index count);

// From `first` on. The result is pending.
Array sequence(Device& device, Index first, Index count);

// A binary op of fuse/ops.cpp on integers. The result is pending.
Array apply_op(std::string_view op, const Array& a, const Array& b);
Array apply_op(std::string_view op, const Array& a, Index b);

inline Array part_of(const Array& x, Index first, Index count) {
  return x.block({first, 0, count, 1});
}

// For each query, how many of the sorted values are less.
Array count_below(const Array& sorted, const Array& queries);

Array take(const Array& from, const Array& positions);

// Zeros, but for `values` at `positions`.
Array scattered(const Array& values, const Array& positions, Index count);

// Where a logical vector is TRUE.
Array positions_of(const Array& flags);

}  // namespace gpumat
