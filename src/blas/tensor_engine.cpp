#include "blas/gemm_engine.h"
#include "core/error.h"
#include "memory/footprint.h"

namespace gpumat {
namespace {

// Below this depth a plain float sum is more accurate than one of TF32 halves.
constexpr Index kLeastFloatDepth = 1024;

// Below this many multiplications, checking the operands' range costs more than TF32 gains.
constexpr double kLeastFloatWork = 1e9;

constexpr Index kWarp = 32;

// The partial results and their sum, on the card and on the host.
constexpr double kSplitMicroseconds = 24;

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

// Speeds are rounded from an H200's. The later shapes serve small and thin products, and cards with
// less local memory. A wide shape is taken to be as fast as its transpose.
GemmKernel tensor_kernel() {
  return {{"ptx_copies.cl", "ptx_floats.cl", "gemm_tensor.cl"},
          kWarp,
          {
              {128, 128, 32, 64, 32, 3, 1, 57, 48, 107},
              {128, 128, 16, 64, 32, 4, 1, 56, 52, 90},
              {128, 64, 16, 32, 32, 4, 2, 55, 49, 73},
              {64, 64, 16, 32, 32, 3, 3, 47, 43, 43},
              {128, 32, 16, 32, 32, 4, 3, 38, 34, 57},
              {32, 128, 16, 32, 32, 4, 3, 38, 34, 57},
              {32, 32, 16, 16, 16, 3, 6, 23, 20, 16},
              {128, 16, 16, 32, 16, 3, 4, 21, 21, 16},
              {16, 128, 16, 16, 32, 3, 4, 21, 21, 16},
          },
          {
              {128, 128, 32, 64, 32, 3, 1, 72, 58},
              {64, 64, 32, 32, 32, 3, 3, 60, 48},
              {32, 32, 32, 16, 16, 3, 6, 41, 30},
          },
          {{128, 64}, {64, 32}, {32}, {32, 16}, {3, 4}},
          32,
          true,
          true,
          kSplitMicroseconds};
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
           product.operations() >= kLeastFloatWork;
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
