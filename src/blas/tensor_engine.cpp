#include "blas/launch.h"
#include "core/error.h"
#include "memory/footprint.h"

namespace gpumat {
namespace {

// Below this depth a plain float sum is more accurate than one of TF32 halves.
constexpr Index kLeastFloatDepth = 1024;

// Below this many multiplications, checking the operands' range costs more than TF32 gains.
constexpr double kLeastFloatWork = 1e9;

// As in tf32_range.cl.
constexpr Index kLoadsPerItem = 8;

void flag_outside_tf32(const Array& x, cl_mem memory, cl_mem flag) {
  Device& device = x.device();
  Layout cells = x.layout.is_row_major() ? x.layout.transposed() : x.layout;
  if (cells.is_dense()) cells = {cells.size(), 1, 1, 1, cells.offset};
  const Index groups = device.groups_to_fill();
  const Index across = std::min(groups, ceil_div(cells.rows, device.group_size() * kLoadsPerItem));
  device.launch(device.programs().kernel("tf32_range", {"tf32_range.cl"}, {}),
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

class TensorEngine final : public Engine {
 public:
  std::string_view name() const override { return "tensor"; }
  bool runs_on(const DeviceInfo& device) const override { return device.nvidia_capability >= 80; }

  bool is_fastest_for(const Product& product) const override {
    // On other cards 64-bit tensor cores are no faster than the plain units, and three TF32
    // products are slower than one in float.
    if (!product.device().info().has_fast_doubles()) return false;
    return product.type() == DType::float64 ||
           (product.k() >= kLeastFloatDepth && product.operations() >= kLeastFloatWork);
  }

  bool gemm(const Product& product) const override {
    try {
      if (product.type() == DType::float32 && !splits_into_tf32(product)) return false;
      launch_gemm(GemmKernel::tensor, product);
      return true;
    } catch (const KernelRefused&) {
      return false;
    }
  }

  bool gemv(const Product& product) const override {
    launch_gemv(product);
    return true;
  }
};

}  // namespace

const Engine& tensor_engine() {
  static const TensorEngine engine;
  return engine;
}

}  // namespace gpumat
