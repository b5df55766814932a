#include "blas/kernel_shapes.h"

#include <cmath>

namespace gpumat {
namespace {

// The last resort, which its nominal speed keeps last.
constexpr KernelShape kOneWorkItem{1, 1, 1, 1, 1, 2, 1, 1e-6, 1e-6};

}  // namespace

// Speeds are rounded from an H200's. The later shapes serve small products, and devices with less
// local memory or smaller work-groups.
const std::vector<KernelShape>& kernel_shapes(GemmKernel kernel, DType type) {
  static const std::vector<KernelShape> tensor_double{
      {128, 128, 32, 64, 32, 3, 1, 57, 48},
      {128, 128, 16, 64, 32, 4, 1, 56, 52},
      {64, 64, 16, 32, 32, 3, 3, 47, 43},
      {32, 32, 16, 16, 16, 3, 6, 23, 20},
  };
  static const std::vector<KernelShape> tensor_float{
      {128, 128, 32, 64, 32, 3, 1, 72, 58},
      {64, 64, 32, 32, 32, 3, 3, 60, 48},
      {32, 32, 32, 16, 16, 3, 6, 41, 30},
  };
  static const std::vector<KernelShape> tiled_double{
      {128, 64, 8, 8, 8, 2, 2, 22, 22},
      {64, 64, 8, 4, 8, 2, 4, 18, 18},
      {16, 16, 8, 4, 4, 2, 16, 7, 7},
      kOneWorkItem,
  };
  static const std::vector<KernelShape> tiled_float{
      {128, 128, 8, 8, 8, 2, 2, 44, 44},
      {128, 64, 16, 8, 8, 2, 3, 41, 41},
      {64, 64, 8, 4, 8, 2, 4, 38, 38},
      {16, 16, 8, 4, 4, 2, 16, 13, 13},
      kOneWorkItem,
  };
  if (kernel == GemmKernel::tiled) return type == DType::float64 ? tiled_double : tiled_float;
  return type == DType::float64 ? tensor_double : tensor_float;
}

std::vector<KernelShape> kernel_shapes(GemmKernel kernel, DType type, const ProductTuning& tuning) {
  std::vector<KernelShape> shapes = kernel_shapes(kernel, type);
  if (!tuning.shape || tuning.engine != (kernel == GemmKernel::tensor ? "tensor" : "tiled")) {
    return shapes;
  }
  KernelShape tuned = *tuning.shape;
  tuned.speed = tuning.gain * shapes.front().speed;
  tuned.unaligned_speed = tuning.gain * shapes.front().unaligned_speed;
  if (std::isinf(tuning.gain)) shapes.clear();
  shapes.push_back(tuned);
  return shapes;
}

}  // namespace gpumat
