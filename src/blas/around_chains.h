#pragma once

// A shallow product, an element-wise chain on it, and a sum or a thin product of that, in one
// kernel. The matrix between them never exists, and t(x) %*% f(x %*% b) reads x once.

#include "array/array.h"
#include "fuse/reduce.h"

namespace gpumat {

// As multiply(). A shallow product is left pending, and one of a chain on such a product is fused.
Array multiply_around_chains(const Array& a, const Array& b, const Placement& where);

// As reduce(). A sum of such a chain is fused.
Array reduce_around_chains(std::string_view reducer, const Array& x, Along along,
                           bool skip_missing);

}  // namespace gpumat
