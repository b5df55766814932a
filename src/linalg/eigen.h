#pragma once

#include <optional>

#include "work/work.h"

namespace gpumat {

struct Eigensystem {
  std::vector<double> values;  // in falling order
  std::optional<Work> vectors;

  // Puts the values in that order, and the vectors with them.
  void sort();
};

// Of a symmetric matrix, by its lower triangle, in the floating type of `where`.
Eigensystem symmetric_eigensystem(const Array& x, const Placement& where, bool with_vectors);

}  // namespace gpumat
