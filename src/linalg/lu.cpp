#include "linalg/lu.h"

#include <numeric>

#include "core/profiler.h"
#include "linalg/triangular.h"

namespace gpumat {
namespace {

// One work-group passes over its panel once for each column, so panels are narrow.
constexpr Index kLuPanelWidth = 16;
constexpr Index kSwappedPerGroup = 8;

void factor_panel(const Work& a, const Work& swaps, Index first, Index width) {
  Device& device = a.device();
  const Index n = a.rows();
  const Defines defines = Defines().set("SIDE", kLuPanelWidth).set("COLS", kSwappedPerGroup);
  const auto narrow = [](Index count) { return static_cast<cl_int>(count); };
  with_widest_group(device, [&](Index threads) {
    device.launch(a.kernel("lu_panel", "lu.cl", threads, defines), {threads, 1},
                  {a.memory(), n, narrow(first), narrow(n - first), narrow(width), swaps.memory()},
                  2 * (n - first) * width * size_of(a.array().type()));
  });
  device.launch(a.kernel("lu_swap", "lu.cl", device.group_size(), defines),
                {device.group_size(), ceil_div(n, kSwappedPerGroup)},
                {a.memory(), n, narrow(n), narrow(first), narrow(width), swaps.memory()},
                4 * n * width * size_of(a.array().type()));
}

// Toledo's recursion, which puts nearly all of the work in large products.
void factor_columns(const Work& a, const Work& swaps, Index first, Index width) {
  if (width <= kLuPanelWidth) return factor_panel(a, swaps, first, width);
  const Index left = middle(width, width > kBlockSide ? kBlockSide : kLuPanelWidth);
  const Work columns = a.from(first, first).cols_from(0, width);
  const Work upper = columns.from(0, left).rows_from(0, left);
  factor_columns(a, swaps, first, left);
  solve_triangular(columns.block({0, 0, left, left}), Triangle::lower, Diagonal::ones, upper);
  columns.from(left, left).subtract_product(columns.from(left, 0).cols_from(0, left), upper);
  factor_columns(a, swaps, first + left, width - left);
}

}  // namespace

Pivoting factor_lu(const Work& a) {
  const OpScope scope("lu");
  const Index n = a.rows();
  const Work swaps({a.device(), DType::integer, Home::device}, n, 1);
  factor_columns(a, swaps, 0, n);

  Pivoting pivoting{std::vector<int>(n)};
  std::iota(pivoting.rows.begin(), pivoting.rows.end(), 1);
  const std::vector<double> partners = swaps.values();
  for (Index row = 0; row < n; row++) {
    const Index partner = row / kLuPanelWidth * kLuPanelWidth + static_cast<Index>(partners[row]);
    std::swap(pivoting.rows[row], pivoting.rows.at(partner));
    if (partner != row) pivoting.sign = -pivoting.sign;
  }
  return pivoting;
}

}  // namespace gpumat
