#include "linalg/lu.h"

#include <numeric>

#include "core/profiler.h"
#include "index/items.h"
#include "linalg/foresight.h"
#include "linalg/triangular.h"

namespace gpumat {
namespace {

constexpr Index kPanelWidth = 32;
constexpr Index kSwappedPerGroup = 8;

// One work-group passes over a tall panel once for each column, so those are narrow.
constexpr Index kTallPanelWidth = 16;

// No less than a box of lu.cl takes, with its stamps.
constexpr Index kIntegersPerBox = 2 * (2 * kPanelWidth + 2);

// NVIDIA's cards run a work-group on each compute unit at once. OpenCL promises only one.
Index cooperating_groups(Device& device) {
  const Index usual = device.info().nvidia_capability >= 70 ? device.info().compute_units : 1;
  return std::min(device.tuning().cooperating_groups.value_or(usual), device.group_size());
}

class Elimination {
 public:
  explicit Elimination(const Work& a)
      : a_(a),
        device_(a.device()),
        most_groups_(cooperating_groups(device_)),
        swaps_(zeros(a.cols() + 1)),
        mail_(zeros(groups_from(0) > 1 ? 2 * groups_from(0) * kIntegersPerBox : 0)) {}

  // The row that each was exchanged with, or nothing if work-groups gave up on each other.
  std::optional<std::vector<double>> run() const {
    factor_columns(0, a_.cols());
    std::vector<double> partners = swaps_.values();
    if (partners.back() != 0) return std::nullopt;
    partners.pop_back();
    return partners;
  }

 private:
  Work zeros(Index count) const {
    return Work::full({device_, DType::integer, Home::device}, count, 1, 0);
  }

  Index groups_from(Index row) const { return ceil_div(a_.rows() - row, device_.group_size()); }

  // Toledo's recursion, which puts nearly all of the work in large products.
  void factor_columns(Index first, Index width) const {
    const Index groups = groups_from(first);
    const Index panel_width = groups <= most_groups_ ? kPanelWidth : kTallPanelWidth;
    if (width <= panel_width) return factor_panel(first, width, groups);
    const Index left = middle(width, width > kPanelWidth ? kPanelWidth : panel_width);
    const Work columns = a_.from(first, first).cols_from(0, width);
    const Work upper = columns.from(0, left).rows_from(0, left);
    factor_columns(first, left);
    solve_triangular(columns.block({0, 0, left, left}), Triangle::lower, Diagonal::ones, upper);
    columns.from(left, left).subtract_product(columns.from(left, 0).cols_from(0, left), upper);
    factor_columns(first + left, width - left);
  }

  void factor_panel(Index first, Index width, Index groups) const {
    const Index cell_bytes = size_of(a_.array().type());
    const Index bytes = 2 * (a_.rows() - first) * width * cell_bytes;
    std::vector<Argument> arguments = {a_.memory(),   a_.rows(),
                                       as_int(first), as_int(a_.rows() - first),
                                       as_int(width), swaps_.memory()};
    if (groups <= most_groups_) {
      arguments.insert(arguments.end(), {as_int(a_.cols()), mail_.memory()});
      device_.launch(kernel("lu_panel"), {device_.group_size(), groups}, arguments, bytes);
    } else {
      with_widest_group(device_, [&](Index threads) {
        const Defines defines = Defines().set("SIDE", kTallPanelWidth);
        device_.launch(a_.kernel("lu_tall_panel", strided_program("lu_tall.cl", a_.array().type(),
                                                                  threads, defines)),
                       {threads, 1}, arguments, bytes);
      });
    }
    device_.launch(
        kernel("lu_swap"), {device_.group_size(), ceil_div(a_.cols(), kSwappedPerGroup)},
        {a_.memory(), a_.rows(), as_int(a_.cols()), as_int(first), as_int(width), swaps_.memory()},
        4 * a_.cols() * width * cell_bytes);
  }

  cl_kernel kernel(const char* name) const { return a_.kernel(name, lu_program(a_.placement())); }

  const Work a_;
  Device& device_;
  const Index most_groups_;
  const Work swaps_, mail_;
};

}  // namespace

ProgramSpec lu_program(const Placement& where) {
  Defines defines = Defines().set("SIDE", kPanelWidth).set("COLS", kSwappedPerGroup);
  defines.set("COOPERATES", Index{cooperating_groups(where.device) > 1});
  defines.set("CAPABILITY", where.device.info().nvidia_capability);
  return strided_program("lu.cl", where.type, where.device.group_size(), defines);
}

Lu factor_lu(const Array& x, const Placement& where) {
  const OpScope scope("lu");
  const Work a = Work::copy_of(x, where);
  Lu lu{a.array(), std::vector<int>(x.rows())};
  std::optional<std::vector<double>> partners;
  while (!(partners = Elimination(a).run())) {
    where.device.tuning().cooperating_groups = 1;
    a.assign(Work::reading(x, where.type));
  }
  std::iota(lu.rows.begin(), lu.rows.end(), 1);
  for (Index row = 0; row < x.cols(); row++) {
    const auto partner = static_cast<Index>((*partners)[row]);
    std::swap(lu.rows[row], lu.rows.at(partner));
    if (partner != row) lu.sign = -lu.sign;
  }
  return lu;
}

}  // namespace gpumat
