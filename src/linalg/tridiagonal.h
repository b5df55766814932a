#pragma once

#include "linalg/eigen.h"

namespace gpumat {

// A symmetric matrix. `below` is as long as the diagonal, and its last element is not used.
struct Tridiagonal {
  std::vector<double> diagonal, below;
};

// By Cuppen's divide and conquer.
Eigensystem eigensystem(Tridiagonal bands, const Placement& where, bool with_vectors);

}  // namespace gpumat
