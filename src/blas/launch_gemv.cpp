#include "blas/gemm_engine.h"
#include "blas/split_k.h"

namespace gpumat {
namespace {

// This many neighbours read whole cache lines. The rest of a work-group lies the other way, where
// it shares x or shortens the sums.
constexpr Index kLanesAlongMemory = 64;

// A work-item with fewer products than this spends longer adding up than multiplying.
constexpr Index kLeastPerItem = 32;

// With several loads of work-groups, the last one's idle compute units matter little.
constexpr Index kLoadsOfGroups = 8;

// A matrix of up to so many cells takes less time than a second launch, to add up its splits. So if
// it is wide enough, work-groups take this few rows each, and whole.
constexpr Index kMostCellsInOneLaunch = Index{1} << 23;
constexpr Index kRowsOfNarrowGroup = 8;

bool suits_narrow_groups(const Product& product, Index threads) {
  return product.a.size() <= kMostCellsInOneLaunch && product.k() >= 2 * threads &&
         product.m() >= kRowsOfNarrowGroup * product.device().info().compute_units &&
         product.device().info().kind == "gpu";
}

Index k_lanes_for(const Product& product, Index threads) {
  const Index row_lanes = std::min(next_power_of_two(product.m()), threads);
  const Index most = std::min(next_power_of_two(product.k()), threads);
  const Index rows = suits_narrow_groups(product, threads) ? kRowsOfNarrowGroup : kLanesAlongMemory;
  const Index wanted =
      product.a.layout.col_stride == 1 ? kLanesAlongMemory : ceil_div(threads, rows);
  return std::min(most, std::max(wanted, threads / row_lanes));
}

}  // namespace

ProgramSpec gemv_program(const Product& product) {
  return {{"gemv.cl"},
          Defines().set("T", product.type()).set("THREADS", product.device().group_size())};
}

void launch_gemv(const Product& product) {
  Device& device = product.device();
  const Index threads = device.group_size();
  const Index k_lanes = k_lanes_for(product, threads);
  const Index groups = ceil_div(product.m(), threads / k_lanes);
  cl_kernel kernel = device.programs().kernel("gemv", gemv_program(product));
  const Index wanted =
      suits_narrow_groups(product, threads) ? 1 : kLoadsOfGroups * device.groups_to_fill();
  const SplitK splits(product, SplitK::count_for(product, groups, wanted, k_lanes * kLeastPerItem),
                      k_lanes);
  const Layout& a = product.a.layout;
  const Layout& x = product.b.layout;
  device.launch(kernel, {threads, groups, splits.count()},
                {product.a_memory, a.offset, a.row_stride, a.col_stride, product.b_memory, x.offset,
                 x.row_stride, splits.memory(), splits.layout().offset, product.m(), product.k(),
                 splits.depth(), static_cast<cl_int>(k_lanes)},
                product.bytes());
  splits.sum_into_result();
}

}  // namespace gpumat
