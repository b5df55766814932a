#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "core/dtype.h"
#include "core/layout.h"

namespace gpumat {

enum class GemmKernel : std::uint8_t { tensor, tiled };

// One way to build a product kernel. The names are those of inst/kernels/gemm_skeleton.cl.
struct TileShape {
  Index bm, bn, bk;  // a work-group's tile, and its step along k
  Index pm, pn;      // the patch of one warp (tensor) or work-item (tiled)
  Index stages;      // steps held in local memory
  Index resident;    // work-groups that a compute unit holds at a time
  // TFLOP/s on a large product, with operands that allow 16-byte loads and with ones that do not.
  // Only the ratios between shapes matter.
  double speed, unaligned_speed;
};

const std::vector<TileShape>& tile_shapes(GemmKernel kernel, DType type);

// Tests and tuning runs may put one shape ahead of a kernel's table.
std::optional<TileShape>& forced_tile_shape(GemmKernel kernel);

}  // namespace gpumat
