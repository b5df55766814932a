#pragma once

#include "array/array.h"

namespace gpumat {

// The same values with another device, type or home: `x` itself if nothing differs.
Array converted(const Array& x, const Placement& where);

// The same cells, in R's order, under other dimensions.
Array reshaped(const Array& x, Index rows, Index cols);

// A dense copy that shares nothing with `x`.
Array copied(const Array& x);

}  // namespace gpumat
