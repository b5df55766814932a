#pragma once

#include "array/array.h"

namespace gpumat {

// R's filter() of each column of `x`, which is floating. `weights` is one column. Beyond the budget
// they take whole columns in tiles, and throw MemoryError if one does not fit.

// The first weight is for the value `ahead` rows on. There are no more weights than rows.
Array moving_filter(const Array& x, const Array& weights, Index ahead, bool is_circular);

// `init` has a row for each weight, and the columns of `x`.
Array recursive_filter(const Array& x, const Array& weights, const Array& init);

}  // namespace gpumat
