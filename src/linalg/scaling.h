#pragma once

// For bringing a matrix's values near 1, so that their squares stay within range.

#include <cmath>
#include <limits>

#include "fuse/expression.h"
#include "fuse/reduce.h"
#include "work/work.h"

namespace gpumat {

// A reduction of a function of each cell.
inline std::vector<double> reduced(std::string_view reducer, const char* function, const Work& x,
                                   Along along) {
  const Array terms = map(function, {x.array()}, x.array());
  return Work::reading(reduce(reducer, terms, along, false), terms.type()).values();
}

inline double epsilon_of(DType type) {
  return type == DType::float64 ? std::numeric_limits<double>::epsilon()
                                : std::numeric_limits<float>::epsilon();
}

// The power of two that takes `size` nearest to 1, among those that the type can invert.
inline double normalising_factor(double size, DType type) {
  const int most = -(type == DType::float64 ? std::numeric_limits<double>::min_exponent
                                            : std::numeric_limits<float>::min_exponent);
  return size == 0 ? 1 : std::ldexp(1, -std::clamp(std::ilogb(size), -most, most));
}

// Multiplies `x` by that factor of its largest size, and gives the factor.
inline double normalise(const Work& x) {
  const double factor =
      normalising_factor(reduced("max", "abs", x, Along::all)[0], x.array().type());
  x.assign_times(x, factor);
  return factor;
}

}  // namespace gpumat
