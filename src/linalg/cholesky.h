#pragma once

#include "work/work.h"

namespace gpumat {

// The upper Cholesky factor of `a`, of which it reads the upper triangle and spoils all. The first
// leading minor that is not positive puts a NaN on the diagonal.
Work cholesky_factor(const Work& a);

struct PivotedCholesky {
  Work factor;                // upper, with zeros from row `rank` on
  std::vector<Index> pivots;  // the original column that each of its own stands for, from 0
  Index rank;
  double left;  // the largest pivot that was not taken
};

// Of a whole symmetric matrix, which it spoils. It takes the largest pivot while that is over
// `least`.
PivotedCholesky pivoted_cholesky(const Work& a, double least);

}  // namespace gpumat
