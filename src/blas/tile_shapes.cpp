#include "blas/tile_shapes.h"

namespace gpumat {

// Speeds were measured on an H100. The later shapes serve small products, and devices with less
// local memory or smaller work-groups.
const std::vector<TileShape>& tile_shapes(GemmKernel kernel, DType type) {
  static const std::vector<TileShape> tensor_double{
      {128, 128, 16, 64, 32, 4, 1, 1.0},
      {64, 64, 16, 32, 32, 3, 3, 0.85},
      {32, 32, 16, 16, 16, 3, 6, 0.5},
  };
  static const std::vector<TileShape> tensor_float{
      {128, 128, 32, 64, 32, 3, 1, 1.0},
      {64, 64, 32, 32, 32, 3, 3, 0.8},
      {32, 32, 32, 16, 16, 3, 6, 0.5},
  };
  static const std::vector<TileShape> tiled{
      {128, 128, 8, 8, 8, 2, 2, 1.0},
      {64, 64, 8, 4, 8, 2, 4, 0.7},
      {16, 16, 8, 4, 4, 2, 16, 0.2},
      {1, 1, 1, 1, 1, 2, 1, 1e-6},
  };
  if (kernel == GemmKernel::tiled) return tiled;
  return type == DType::float64 ? tensor_double : tensor_float;
}

}  // namespace gpumat
