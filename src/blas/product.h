#pragma once

#include <string_view>

#include "array/array.h"

namespace gpumat {

// a %*% b, in the floating type and the home of `where`. An empty `engine` means the fastest.
Array multiply(const Array& a, const Array& b, const Placement& where, std::string_view engine);

// The same for a complex result, as one real product of the operands' parts.
Array multiply_complex(const Array& a, const Array& b, const Placement& where,
                       std::string_view engine);

}  // namespace gpumat
