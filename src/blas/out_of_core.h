#pragma once

#include <functional>

#include "array/array.h"

namespace gpumat {

// a %*% b on the device, for operands of its type that fit there beside the result.
using Multiply = std::function<Array(const Array& a, const Array& b)>;

// A product that does not fit on the device, made of ones that do. The result is on the host,
// unless it is a single tile. If `b` is the transpose of `a`, it takes half the work and is exactly
// symmetric. The tiles leave `scratch` bytes to `multiply`, but no more than half of the room.
Array multiply_in_tiles(const Array& a, const Array& b, const Placement& where, Index scratch,
                        const Multiply& multiply);

}  // namespace gpumat
