#pragma once

// Steps on vectors of positions, which count from 0. Operands and results are whole buffers.

#include <variant>

#include "array/array.h"

namespace gpumat {

// A vector, which is pinned for the launch, or any other argument.
using ItemArgument = std::variant<Array, Argument>;

// Runs a kernel of a file that follows csr.cl on so many items, if there are any.
void run_items(const char* name, const char* file, const Placement& where, Index count,
               std::initializer_list<ItemArgument> arguments);

inline Argument as_int(Index value) { return static_cast<cl_int>(value); }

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

// The row of each entry.
Array rows_of_entries(const Array& starts, Index entries);

Array take(const Array& from, const Array& positions);

// Zeros, but for `values` at `positions`.
Array spread_out(const Array& values, const Array& positions, Index count);

// Where a logical vector is TRUE.
Array positions_of(const Array& flags);

struct Keyed {
  Array keys, values;
};

// A stable sort by key.
Keyed sorted(const Keyed& entries);

// The same within each row. None is longer than `longest`.
Keyed sorted_in_rows(const Keyed& entries, const Array& starts, const Array& rows, Index longest);

}  // namespace gpumat
