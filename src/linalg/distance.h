#pragma once

#include <string_view>

#include "array/array.h"

namespace gpumat {

struct Metric {
  std::string_view name;  // as in distance.cl
  double power;           // for minkowski
};

// Between each row of `x` and each of `y`, in the floating type of `where`.
Array distances(const Array& x, const Array& y, const Metric& metric, const Placement& where);

}  // namespace gpumat
