#pragma once

#include <optional>

#include "work/work.h"

namespace gpumat {

struct Eigensystem {
  std::vector<double> values;  // in falling order
  std::optional<Work> vectors;
};

// Of a symmetric matrix whose largest value is near 1, in the floating type of `where`.
Eigensystem symmetric_eigensystem(const Array& x, const Placement& where, bool with_vectors);

}  // namespace gpumat
