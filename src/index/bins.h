#pragma once

// Totals for numbered bins, with no sort. `bins` is an integer vector, and values outside 1 to
// `count` are left out. Each gives nothing if the bins are too many or the work does not fit the
// budget. Past a few hundred bins, only a column of doubles has sums, if those can be exact.

#include <optional>

#include "array/array.h"

namespace gpumat {

std::optional<Array> bin_sizes(const Array& bins, Index count);

// A row for each bin, of plain sums in `type`: they may overflow, and may take NA for NaN.
std::optional<Array> bin_sums(const Array& x, const Array& bins, Index count, DType type);

}  // namespace gpumat
