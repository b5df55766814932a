#pragma once

#include "work/work.h"

namespace gpumat {

struct Lu {
  Array factors;          // L, whose unit diagonal is not stored, and U
  std::vector<int> rows;  // the original row that each row of the factors stands for, from 1
  int sign = 1;           // of that permutation
};

// Of a matrix with no more columns than rows, in the floating type of `where`.
Lu factor_lu(const Array& x, const Placement& where);

}  // namespace gpumat
