#pragma once

#include "array/array.h"

namespace gpumat {

// Two vectors of one length, each a whole buffer. The keys are integers.
struct Keyed {
  Array keys, values;
};

// A stable sort by key.
Keyed sorted(const Keyed& entries);

// The same within each row. None is longer than `longest`.
Keyed sorted_in_rows(const Keyed& entries, const Array& starts, const Array& rows, Index longest);

}  // namespace gpumat
