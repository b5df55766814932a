#pragma once

// The last step of a sum that was split among work-groups, in one launch with the element-wise
// steps that follow it.

#include "array/array.h"

namespace gpumat {

// The sums of the rows of a dense real matrix, left pending.
Array deferred_row_sums(const Array& parts);

// As evaluate_unless_streamed(). A chain on such sums is made along with them.
void evaluate_after_sums(const Array& x);

}  // namespace gpumat
