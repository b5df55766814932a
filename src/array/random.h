#pragma once

#include <array>
#include <cstdint>

#include "array/array.h"

namespace gpumat {

enum class Distribution : std::uint8_t { uniform, normal };

using RandomKey = std::array<std::uint32_t, 2>;

// The same key gives the same numbers on any device. `where` has a floating type.
Array random_matrix(const Placement& where, Index rows, Index cols, Distribution distribution,
                    const RandomKey& key);

}  // namespace gpumat
