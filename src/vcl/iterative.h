#pragma once

#include <functional>
#include <string_view>

#include "work/work.h"

namespace gpumat {

// Overwrites the vector y with a matrix times x. They are never the same vector.
using Operator = std::function<void(const Work& y, const Work& x)>;

struct Iteration {
  std::string_view method;  // "cg", "bicgstab" or "gmres"
  double tolerance;
  Index most_steps;
};

struct Iterated {
  Array x;
  Index steps;
};

// Starts from zero, and stops by ViennaCL's own estimate of the residual, or if that is not finite.
// `b` is the whole of a buffer, and its length is near 1. `preconditioner` may be empty.
Iterated iterate(const Operator& a, const Operator& preconditioner, const Work& b,
                 const Iteration& iteration);

}  // namespace gpumat
