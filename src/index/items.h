#pragma once

// Launching the kernels that have a work-item for each element of a vector.

#include <variant>

#include "array/array.h"

namespace gpumat {

// A vector, which is pinned for the launch, or any other argument.
using ItemArgument = std::variant<Array, Argument>;

// Runs a kernel of a file that follows items.cl on so many items, if there are any.
void run_items(const char* name, const char* file, const Placement& where, Index count,
               std::initializer_list<ItemArgument> arguments);

inline Argument as_int(Index value) { return static_cast<cl_int>(value); }

}  // namespace gpumat
