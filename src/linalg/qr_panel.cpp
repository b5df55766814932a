#include "linalg/qr_panel.h"

#include <cmath>

#include "linalg/band.h"
#include "linalg/cholesky.h"
#include "linalg/foresight.h"
#include "linalg/triangular.h"

namespace gpumat {
namespace {

// Every work-group reads a note from every other, so there should not be many.
constexpr Index kLeastRowsPerGroup = 64;
constexpr Index kMostGroupsPerUnit = 4;

// A bound on the sum of x - 1 - log(x) over the eigenvalues x of Q'Q after the first round. It
// keeps each between 0.6 and 1.6, from where the second round is accurate to rounding.
constexpr double kMostDeparture = 0.1;

// From this many times as many rows as columns, most rows are spared the later steps.
constexpr Index kLeastTallness = 16;

// The Cholesky factor of the columns' products. `squares` gets their squared lengths.
Work gram_factor(const Work& q, const Work* squares) {
  const Work products(q.placement(), q.cols(), q.cols());
  products.assign_product(q.transposed(), q);
  if (squares != nullptr) squares->assign(products.diagonal());
  return cholesky_factor(products);
}

// Overwrites `q` with q R^-1.
void divide(const Work& q, const Work& r) {
  solve_triangular(r.transposed(), Triangle::lower, Diagonal::stored, q.transposed());
}

// Puts the reflectors of the orthonormal `q`, which it spoils, on and below the diagonal of `u`.
void recover_reflectors(const Work& q, const Work& u, const Work& signs) {
  const Index height = band_height(q.device());
  if (q.cols() <= height) return eliminate_orthonormal(q.transposed(), u.transposed(), signs);
  const Index left = middle(q.cols(), height);
  const Work top = q.from(0, left).rows_from(0, left);
  recover_reflectors(q.cols_from(0, left), u.cols_from(0, left), signs.rows_from(0, left));
  solve_triangular(u.block({0, 0, left, left}), Triangle::lower, Diagonal::stored, top);
  q.from(left, left).subtract_product(u.from(left, 0).cols_from(0, left), top);
  recover_reflectors(q.from(left, left), u.from(left, left), signs.from(left, 0));
}

}  // namespace

ProgramSpec householder_program(const Placement& where) {
  return strided_program("householder.cl", where.type, where.device.group_size(),
                         Defines().set("SIDE", kHouseholderPanelWidth));
}

void factor_by_householder(const Work& panel, const Work& leading) {
  Device& device = panel.device();
  const Index threads = device.group_size();
  const Index groups = std::min(ceil_div(panel.rows(), kLeastRowsPerGroup),
                                kMostGroupsPerUnit * device.info().compute_units);
  const Work notes(panel.placement(), kHouseholderPanelWidth, 2 * (groups + 1));
  cl_kernel kernel = panel.kernel("householder", householder_program(panel.placement()));
  for (cl_int k = -1; k < panel.cols(); k++) {
    device.launch(kernel, {threads, groups},
                  {panel.memory(), panel.layout().offset, panel.layout().col_stride, panel.rows(),
                   static_cast<cl_int>(panel.cols()), k, notes.memory(), leading.memory(),
                   leading.layout().offset},
                  panel.array().bytes());
  }
}

std::optional<GramPanel> GramPanel::of(const Work& panel) {
  const Index n = panel.cols();
  const Work q = Work::copy_of(panel.array(), panel.placement());
  const Work diagonals(q.placement(), n, 3);
  const Work squares = diagonals.cols_from(0, 1);
  const Work first = gram_factor(q, nullptr);
  divide(q, first);
  const Work second = gram_factor(q, &squares);
  const Work r(q.placement(), n, n);
  r.assign_product(second, first);
  diagonals.cols_from(1, 1).assign(second.diagonal());
  diagonals.cols_from(2, 1).assign(r.diagonal());

  const std::vector<double> values = diagonals.values();
  // The trace is the sum of the eigenvalues, and the determinant their product.
  double departure = 0;
  for (Index k = 0; k < n; k++) departure += values[k] - 1 - 2 * std::log(values[n + k]);
  if (!(departure <= kMostDeparture)) return std::nullopt;
  return GramPanel(q, second, r, {values.begin() + 2 * n, values.end()});
}

void GramPanel::store(const Work& panel, const Work& leading) const {
  const Index n = panel.cols();
  const Work signs(panel.placement(), n, 1);
  if (panel.rows() < kLeastTallness * n) {
    divide(q_, second_);
    recover_reflectors(q_, panel, signs);
  } else {
    // Both steps multiply the rows below the corner by one well conditioned matrix, which is what
    // they make of an identity.
    const Work stacked(panel.placement(), 2 * n, n);
    const Work u = Work::full(panel.placement(), 2 * n, n, 0);
    stacked.rows_from(0, n).assign(q_.rows_from(0, n));
    stacked.from(n, 0).assign(Work::identity(panel.placement(), n, n));
    divide(stacked, second_);
    recover_reflectors(stacked, u, signs);
    panel.rows_from(0, n).assign(u.rows_from(0, n));
    panel.from(n, 0).assign_product(q_.from(n, 0), u.from(n, 0));
  }
  leading.assign(panel.diagonal());
  panel.rows_from(0, n).assign_scaled_upper(r_, signs.repeated(n));
}

}  // namespace gpumat
