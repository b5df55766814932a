#include "blas/gemm_engine.h"
#include "core/error.h"
#include "memory/footprint.h"

namespace gpumat {
namespace {

// Below this depth a plain float sum is more accurate than one of TF32 halves.
constexpr Index kLeastFloatDepth = 1024;

// Below so many multiplications, or on a thinner result, checking the operands' range costs more
// than TF32 gains.
constexpr double kLeastFloatWork = 2e9;
constexpr Index kLeastFloatSide = 144;

constexpr Index kWarp = 32;

// As in tf32_range.cl.
constexpr Index kLoadsPerItem = 8;

void flag_outside_tf32(const Array& x, cl_mem memory, cl_mem flag) {
  Device& device = x.device();
  Layout cells = x.layout.is_row_major() ? x.layout.transposed() : x.layout;
  if (cells.is_dense()) cells = {cells.size(), 1, 1, 1, cells.offset};
  const Index groups = device.groups_to_fill();
  const Index across = std::min(groups, ceil_div(cells.rows, device.group_size() * kLoadsPerItem));
  device.launch(device.programs().kernel("tf32_range", {{"tf32_range.cl"}, {}}),
                {device.group_size(), across, std::min(cells.cols, groups / across)},
                {memory, cells.offset, cells.col_stride, cells.rows, cells.cols, flag}, x.bytes());
}

bool splits_into_tf32(const Product& product) {
  std::int32_t zero = 0;
  if (!Footprint(product.device()).add(sizeof zero).fits()) return false;
  const Array flag = filled({product.device(), DType::integer, Home::device}, 1, 1,
                            {&zero, DType::integer, Layout::dense(1, 1)});
  const Pin pin(flag.buffer);
  flag_outside_tf32(product.a, product.a_memory, pin.memory());
  if (!product.symmetric) flag_outside_tf32(product.b, product.b_memory, pin.memory());
  return only_value(flag) == 0;
}

// The figures are fitted to an H200's times for the shapes of inst/bench/shapes.R. The later shapes
// serve small and thin products, and cards with less local memory.
GemmKernel tensor_kernel() {
  return {{"ptx_copies.cl", "ptx_floats.cl", "gemm_tensor.cl"},
          kWarp,
          {
              {128, 128, 32, 64, 32, 3, 1, 60, 53, 100},
              {128, 128, 16, 64, 32, 4, 1, 58, 55, 83},
              {128, 64, 16, 32, 32, 4, 2, 57, 52, 86},
              {64, 128, 16, 32, 32, 4, 2, 55, 49, 90},
              {64, 64, 16, 32, 32, 3, 3, 50, 48, 45},
              {128, 32, 16, 32, 32, 4, 2, 41, 39, 70},
              {32, 128, 16, 32, 32, 4, 2, 36, 37, 70},
              {64, 32, 16, 32, 16, 4, 4, 34, 32, 32},
              {32, 64, 16, 16, 32, 4, 4, 31, 33, 65},
              {32, 32, 16, 16, 16, 3, 6, 25, 25, 50},
              {64, 16, 32, 16, 16, 3, 3, 24, 24, 80},
              {16, 64, 32, 16, 16, 3, 3, 24, 24, 100},
          },
          {
              {128, 128, 32, 64, 32, 3, 1, 72, 65, 77},
              {64, 64, 32, 32, 32, 3, 3, 63, 55, 93},
              {32, 32, 32, 16, 16, 3, 6, 40, 38, 150},
          },
          {{128, 64}, {64, 32}, {32}, {32, 16}, {3, 4}},
          2048,
          true,
          true};
}

class TensorEngine final : public GemmEngine {
 public:
  TensorEngine() : GemmEngine(tensor_kernel()) {}

  std::string_view name() const override { return "tensor"; }
  bool runs_on(const DeviceInfo& device) const override { return device.nvidia_capability >= 80; }

  bool is_fastest_for(const Product& product) const override {
    const DeviceInfo& device = product.device().info();
    if (product.type() == DType::float64) return device.has_fast_doubles();
    return device.has_fast_tf32() && product.k() >= kLeastFloatDepth &&
           product.operations() >= kLeastFloatWork &&
           std::min(product.m(), product.n()) >= kLeastFloatSide;
  }

  bool multiply(const Product& product) const override {
    try {
      if (product.type() == DType::float32 && !product.is_gemv() && !splits_into_tf32(product)) {
        return false;
      }
      launch(product);
      return true;
    } catch (const KernelRefused&) {
      if (product.is_gemv()) throw;
      return false;
    }
  }
};

}  // namespace

const Engine& tensor_engine() {
  static const TensorEngine engine;
  return engine;
}

}  // namespace gpumat
