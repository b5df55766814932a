#pragma once

#include <optional>
#include <vector>

namespace gpumat {

// The eigenvalues of diag(d) + rho z z' in falling order, for a positive rho, or nothing if they do
// not converge. Writes their vectors as a dense matrix, and needs as much again of `scratch`.
std::optional<std::vector<double>> solve_rank_one(std::vector<double> d, std::vector<double> z,
                                                  double rho, double* vectors, double* scratch);

}  // namespace gpumat
