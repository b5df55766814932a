#pragma once

#include "work/work.h"

namespace gpumat {

// The product Q of Householder reflectors I - u u' / u[0]. Each u has its first element in the
// column `leading`, and the rest in its column of `below`, under the diagonal. A zero u stands for
// I.
struct Reflectors {
  Work below, leading;

  // Overwrites `c` with Q c, or with Q' c.
  void apply_to(const Work& c, bool transposed) const;

  // Of Q.
  Work first_columns(Index count) const;
};

}  // namespace gpumat
