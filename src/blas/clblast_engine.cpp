// CLBlast, if it is installed. It is opened at run time, and used only where tuning chose it.

#include <climits>
#include <cmath>

#include "blas/engine.h"
#include "core/profiler.h"
#include "device/system.h"
#include "fuse/reduce.h"
#include "memory/footprint.h"

namespace gpumat {
namespace {

// CLBlast's constants, which are those of CBLAS.
constexpr int kColumnMajor = 102;
constexpr int kAsStored = 111;
constexpr int kTransposed = 112;

// Enough for the reduction that looks for NaN.
constexpr Index kRoomToCheck = Index{1} << 20;

using Size = std::size_t;

using ScratchSize = int(int, int, int, Size, Size, Size, Size, Size, Size, Size, Size, Size,
                        cl_command_queue*, Size*);

template <class T>
using Gemm = int(int, int, int, Size, Size, Size, T, cl_mem, Size, Size, cl_mem, Size, Size, T,
                 cl_mem, Size, Size, cl_command_queue*, cl_event*, cl_mem);

void* clblast_library() {
  static void* const library = system::open_library(system::Library::clblast);
  return library;
}

struct Stored {
  int flag;
  Size offset, lead;

  explicit Stored(const Layout& x)
      : flag(x.is_row_major() ? kTransposed : kAsStored), offset(x.offset) {
    const Layout cells = x.is_row_major() ? x.transposed() : x;
    lead = std::max(cells.col_stride, cells.rows);
  }
};

// Its scratch memory comes from our allocator, so that it counts against the budget.
template <class T>
bool call_clblast(const Product& product, const char* size_name, const char* gemm_name) {
  auto* scratch_size = system::find_function<ScratchSize>(clblast_library(), size_name);
  auto* gemm = system::find_function<Gemm<T>>(clblast_library(), gemm_name);
  Device& device = product.device();
  cl_command_queue queue = device.queue();
  const Stored a(product.a.layout);
  const Stored b(product.b.layout);
  const Stored c(product.c.layout);
  Size bytes = 0;
  if (scratch_size == nullptr || gemm == nullptr ||
      scratch_size(kColumnMajor, a.flag, b.flag, product.m(), product.n(), product.k(), a.offset,
                   a.lead, b.offset, b.lead, c.offset, c.lead, &queue, &bytes) != CL_SUCCESS) {
    return false;
  }
  const auto cells = static_cast<Index>(bytes / sizeof(T));
  if (cells > INT_MAX || !Footprint(device).add(static_cast<Index>(bytes)).add(kRoomToCheck).fits())
    return false;
  const Pin scratch(uninitialised({device, product.type(), Home::device}, cells, 1).buffer);
  const PhaseTimer timer(Phase::kernel, product.bytes());
  const int status = gemm(kColumnMajor, a.flag, b.flag, product.m(), product.n(), product.k(), 1,
                          product.a_memory, a.offset, a.lead, product.b_memory, b.offset, b.lead, 0,
                          product.c_memory, c.offset, c.lead, &queue, nullptr, scratch.memory());
  if (profiler::is_on()) device.finish();
  return status == CL_SUCCESS;
}

class ClblastEngine final : public Engine {
 public:
  std::string_view name() const override { return "clblast"; }
  bool runs_on(const DeviceInfo& /*device*/) const override { return clblast_library() != nullptr; }
  bool is_fastest_for(const Product& /*product*/) const override { return false; }

  // Its indices have 32 bits, and its launches cannot be sliced.
  bool accepts(const Product& product) const override {
    const Index longest =
        std::max({product.a.buffer->count(), product.b.buffer->count(), product.c.buffer->count()});
    return product.is_plain() && !product.symmetric && !product.is_gemv() && longest <= INT_MAX &&
           product.seconds_at_worst() <= Device::longest_launch;
  }

  // It does not keep NA from NaN.
  bool multiply(const Product& product) const override {
    const bool has_run = product.type() == DType::float64
                             ? call_clblast<double>(product, "CLBlastDGemmTempBufferSize",
                                                    "CLBlastDgemmWithTempBuffer")
                             : call_clblast<float>(product, "CLBlastSGemmTempBufferSize",
                                                   "CLBlastSgemmWithTempBuffer");
    return has_run && !std::isnan(only_value(reduce("sum", product.c, Along::all, false)));
  }
};

}  // namespace

const Engine& clblast_engine() {
  static const ClblastEngine engine;
  return engine;
}

}  // namespace gpumat
