#pragma once

// Parts of the product a b' of two matrices of floats, which is far too large to be kept. The rows
// of both come in whole groups of 32. Each throws MemoryError if its operands do not fit.

#include "array/array.h"

namespace gpumat {

// A row for each group of `a`, with its least product with each of the first `count` rows of `b`.
Array least_products(const Array& a, const Array& b, Index count);

// For each row of `b`, the products with the rows of `a` in its column of `rows`. Those are
// integers from 1, and are trusted.
Array listed_products(const Array& a, const Array& b, const Array& rows);

}  // namespace gpumat
