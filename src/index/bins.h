#pragma once

// Totals for a few numbered bins, in one pass and with no sort. `bins` is an integer vector, and
// values outside 1 to `count` are left out. Each gives nothing if the bins are too many or the work
// does not fit the budget.

#include <optional>

#include "array/array.h"

namespace gpumat {

std::optional<Array> bin_sizes(const Array& bins, Index count);

// A row for each bin, of plain sums in `type`: they may overflow, and may take NA for NaN.
std::optional<Array> bin_sums(const Array& x, const Array& bins, Index count, DType type);

}  // namespace gpumat
