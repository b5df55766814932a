#pragma once

#include <optional>

#include "work/work.h"

namespace gpumat {

struct SingularSystem {
  std::vector<double> values;  // in falling order
  std::optional<Work> u, v;    // unless no vector was asked for
};

// With the first `nu` left vectors and `nv` right ones, in the floating type of `where`.
SingularSystem singular_system(const Array& x, const Placement& where, Index nu, Index nv);

}  // namespace gpumat
