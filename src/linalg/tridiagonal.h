#pragma once

#include "linalg/eigen.h"

namespace gpumat {

// A symmetric matrix. `below` is as long as the diagonal, and its last element is not used.
struct Tridiagonal {
  std::vector<double> diagonal, below;
};

// In falling order.
std::vector<double> eigenvalues(Tridiagonal bands);

// By Cuppen's divide and conquer. The host solves the secular equations, in double, and the device
// multiplies the vectors.
Eigensystem eigensystem(Tridiagonal bands, const Placement& where);

}  // namespace gpumat
