#pragma once

#include "work/work.h"

namespace gpumat {

struct Pivoting {
  std::vector<int> rows;  // the original row that each row of the factors stands for, from 1
  int sign = 1;           // of that permutation
};

// Overwrites a dense square matrix with its L, whose unit diagonal is not stored, and its U.
Pivoting factor_lu(const Work& a);

}  // namespace gpumat
