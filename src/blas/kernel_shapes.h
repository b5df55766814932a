#pragma once

#include <cstdint>
#include <vector>

#include "device/tuning.h"

namespace gpumat {

enum class GemmKernel : std::uint8_t { tensor, tiled };

// The untuned table, fastest first.
const std::vector<KernelShape>& kernel_shapes(GemmKernel kernel, DType type);

// The same with what tuning has added.
std::vector<KernelShape> kernel_shapes(GemmKernel kernel, DType type, const ProductTuning& tuning);

}  // namespace gpumat
