#pragma once

#include "sparse/csr.h"
#include "work/work.h"

namespace gpumat {

// y = a %*% x, all of one floating type. Several columns are fastest if x and y are row-major.
void assign_product(const Work& y, const Csr& a, const Work& x);

// Of floating values. It does not read the columns.
Array row_sums(const Csr& a);

}  // namespace gpumat
