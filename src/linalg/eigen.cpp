#include "linalg/eigen.h"

#include "linalg/reflectors.h"
#include "linalg/tridiagonal.h"

namespace gpumat {
namespace {

// The columns of P and Q in tridiagonal.cl, two for each reflector.
constexpr Index kPanelWidth = 64;

// The rows are few, so small work-groups share them among more compute units.
constexpr Index kRowsPerGroup = 32;

// `wide` is the matrix and then room for the panel. Leaves the reflectors below its diagonal.
Tridiagonal reduce_to_tridiagonal(const Work& wide) {
  const OpScope scope("tridiagonalise");
  Device& device = wide.device();
  const Index n = wide.rows();
  const Work q(wide.placement(), n, kPanelWidth);
  const Work z(wide.placement(), n + kPanelWidth, 1);
  const Work scratch(wide.placement(), n, 2);
  const Work bands(wide.placement(), n, 2);
  const Index group = std::min(kRowsPerGroup, device.group_size());
  cl_kernel correct = wide.kernel("correct_for_panel", "tridiagonal.cl", device.group_size());
  const Index column_bytes = n * size_of(wide.array().type());

  Progress progress(n);
  cl_int filled = 0;
  for (Index k = 0; k < n; k++) {
    if (k > 0) {
      const Work trailing = wide.block({k, k, n - k, n - k + filled});
      z.rows_from(k, trailing.cols())
          .assign_product(trailing.transposed(), wide.block({k, k - 1, n - k, 1}));
      device.launch(correct, {group, ceil_div(n - k, group)},
                    {wide.memory(), q.memory(), n, k, filled, z.memory(), scratch.memory()},
                    filled * column_bytes);
    }
    with_widest_group(device, [&](Index threads) {
      device.launch(wide.kernel("next_reflector", "tridiagonal.cl", threads), {threads, 1},
                    {wide.memory(), q.memory(), n, static_cast<cl_int>(k), filled, scratch.memory(),
                     bands.memory()},
                    8 * column_bytes);
    });
    if (k > 0) filled += 2;
    if (filled == kPanelWidth) {
      wide.block({k + 1, k + 1, n - k - 1, n - k - 1})
          .subtract_product(wide.from(k + 1, n), q.from(k + 1, 0).transposed());
      filled = 0;
    }
    progress.step();
  }
  const std::vector<double> values = bands.values();
  return {{values.begin(), values.begin() + n}, {values.begin() + n, values.end()}};
}

}  // namespace

Eigensystem symmetric_eigensystem(const Array& x, const Placement& where, bool with_vectors) {
  const Index n = x.rows();
  const Work wide(where, n, n + kPanelWidth);
  wide.cols_from(0, n).assign(Work::reading(x, where.type));
  Tridiagonal bands = reduce_to_tridiagonal(wide);
  if (!with_vectors) return {eigenvalues(std::move(bands)), {}};
  Eigensystem system = eigensystem(std::move(bands), where);
  const Work reflectors = wide.block({1, 0, n - 1, n - 1});
  if (system.vectors)
    Reflectors{reflectors, reflectors.diagonal()}.apply_to(system.vectors->from(1, 0), false);
  return system;
}

}  // namespace gpumat
