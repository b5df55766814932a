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

// Between the rows of a floating `x`, as R's dist() packs them: below the diagonal, by column.
void pairwise_distances(const Array& x, const Metric& metric, const HostView& packed);

}  // namespace gpumat
