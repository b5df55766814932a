#pragma once

// The rules for an operation's mix of our objects and base R's.

#include <vector>

#include "r_objects.h"

namespace gpumat {

// The device that our objects among the operands share, the greatest of their homes, and the type
// that they promote to. A base double does not widen a float.
Placement common_placement(const std::vector<SEXP>& operands);

// An object's own Array, or base data uploaded in the type of `where`.
Array operand_array(SEXP operand, const Placement& where);

Layout operand_layout(SEXP operand);

}  // namespace gpumat
