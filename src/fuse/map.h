#pragma once

#include "fuse/expression.h"

namespace gpumat {

// The values of an expression: on the device if they fit beside its inputs, or else on the host.
Array computed(const Expression& expression);

// For a kernel that has made the values of a pending Buffer beside its own.
void give_values(Buffer& pending, const Array& values);

// Evaluates those of these pending results that can share a launch with another.
void evaluate_together(std::vector<Array> results);

}  // namespace gpumat
