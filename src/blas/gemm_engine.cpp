#include "blas/gemm_engine.h"

#include <cmath>

#include "core/error.h"

namespace gpumat {
namespace {

constexpr Index kLeastThreads = 64;
constexpr Index kMostThreads = 256;

// A compute unit holds work-groups for about this many cells.
constexpr Index kResidentCells = Index{128} * 128;

std::vector<KernelShape> combinations(const ShapeGrid& grid) {
  std::vector<KernelShape> shapes{{}};
  const auto vary = [&](Index KernelShape::*field, const std::vector<Index>& values) {
    for (KernelShape shape : std::exchange(shapes, {})) {
      for (const Index value : values) {
        shape.*field = value;
        shapes.push_back(shape);
      }
    }
  };
  vary(&KernelShape::bm, grid.sides);
  vary(&KernelShape::bn, grid.sides);
  vary(&KernelShape::pm, grid.pm);
  vary(&KernelShape::pn, grid.pn);
  vary(&KernelShape::bk, grid.bk);
  vary(&KernelShape::stages, grid.stages);
  return shapes;
}

// A work-item holds its patch, and its share of the next step. Past these sizes the makers'
// compilers spill, as tools/check-cards shows.
bool fits_registers(const KernelShape& shape, DType type, Maker maker) {
  const Index patch_bytes = shape.pm * shape.pn * size_of(type);
  switch (maker) {
    case Maker::amd: return patch_bytes <= (shape.bk <= 8 ? 256 : 128);
    case Maker::intel: return patch_bytes <= 128 && shape.bk <= 16;
    default: return true;
  }
}

}  // namespace

std::vector<KernelShape> GemmEngine::shapes(const DeviceInfo& device, DType type) const {
  std::vector<KernelShape> fitting;
  for (const KernelShape& shape : type == DType::float64 ? kernel_.doubles : kernel_.floats) {
    if (fits_registers(shape, type, device.maker)) fitting.push_back(shape);
  }
  return fitting;
}

std::vector<Candidate> GemmEngine::candidates(const DeviceInfo& device) const {
  std::vector<Candidate> candidates;
  for (KernelShape s : combinations(kernel_.grid)) {
    const Index threads = kernel_.threads(s);
    // The skeleton shares the loads of a step evenly among the work-items.
    const bool shares_evenly = threads % s.bm == 0 && s.bn * s.bk % (4 * threads) == 0;
    if (s.bm < s.bn || s.pm < s.pn || !shares_evenly || threads < kLeastThreads ||
        threads > std::min(kMostThreads, device.max_group_size)) {
      continue;
    }
    s.resident = ceil_div(kResidentCells, s.bm * s.bn);
    candidates.push_back({text(name(), " ", s.bm, "x", s.bn, "x", s.bk, ", ", s.pm, "x", s.pn,
                               " each, ", s.stages, " stages"),
                          {std::string(name()), s, ""}});
  }
  return candidates;
}

// Tuning did not time the kernels that gather.
std::vector<KernelShape> GemmEngine::tuned_shapes(const Product& product) const {
  std::vector<KernelShape> table = shapes(product.device().info(), product.type());
  const ProductTuning& tuning = product.device().tuning().products(product.type());
  if (!tuning.shape || tuning.engine != name() || product.gathering != nullptr) return table;
  KernelShape tuned = *tuning.shape;
  tuned.speed = tuning.gain * table.front().speed;
  tuned.unaligned_speed = tuning.gain * table.front().unaligned_speed;
  if (std::isinf(tuning.gain)) table.clear();
  table.push_back(tuned);
  return table;
}

void GemmEngine::foresee(const Product& product) const {
  foresee_gemm(kernel_, tuned_shapes(product), product);
  product.device().programs().foresee(gemv_program(product));
}

void GemmEngine::launch(const Product& product) const {
  if (product.is_gemv()) return launch_gemv(product.with_columns());
  launch_gemm(kernel_, tuned_shapes(product), product);
}

}  // namespace gpumat
