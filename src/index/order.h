#pragma once

// Sorting and searching the columns of a matrix, of any type and beyond the budget too. A column
// has fewer than 2^31 rows. Ties keep their order, and NA and NaN are ties that come last.

#include <optional>

#include "array/array.h"

namespace gpumat {

struct Ordering {
  bool decreasing = false;
  bool gives_places = false;
};

struct Sorted {
  Array values;
  std::optional<Array> places;  // the row of each value, from 1
};

Sorted sorted_columns(const Array& x, const Ordering& ordering);

// For each query, how many values of the same column of `sorted` are less, or with `ties` no
// greater. Both have one type.
Array count_preceding(const Array& sorted, const Array& queries, bool ties);

}  // namespace gpumat
