#pragma once

// The solvers of linear systems, for matrices of any size. What does not fit the budget stays on
// the host, and goes through the device a panel of columns at a time.

#include "linalg/lu.h"
#include "linalg/triangular.h"

namespace gpumat {

// As cholesky_factor(), factor_lu() and solve_triangular(), in the floating type of `where`.
Array cholesky_of(const Array& x, const Placement& where);
Lu lu_of(const Array& x, const Placement& where);
Array triangular_solution(const Array& t, Triangle triangle, Diagonal diagonal, const Array& b,
                          const Placement& where);

std::vector<double> diagonal_of(const Array& x);

}  // namespace gpumat
