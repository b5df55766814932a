#include "linalg/eigen.h"

#include <numeric>

#include "linalg/foresight.h"
#include "linalg/reflectors.h"
#include "linalg/scaling.h"
#include "linalg/square.h"
#include "linalg/tridiagonal.h"

namespace gpumat {
namespace {

// The columns of P and Q in tridiagonal.cl, two for each reflector.
constexpr Index kUpdateRank = 64;

// The panel is taken off the lower triangle in strips of columns, which spares most of the upper.
constexpr Index kStripWidth = 2048;

constexpr Index kTilersPerUnit = 4;

void subtract_panel(const Work& a, const Work& p, const Work& q) {
  for (Index first = 0; first < a.cols(); first += kStripWidth) {
    const Index width = std::min(kStripWidth, a.cols() - first);
    a.from(first, first)
        .cols_from(0, width)
        .subtract_product(p.from(first, 0), q.rows_from(first, width).transposed());
  }
}

// `a` is the corner of a square of whole tiles. Leaves the reflectors below its diagonal.
Tridiagonal reduce_to_tridiagonal(const Work& a, const Square& square) {
  const OpScope scope("tridiagonalise");
  Device& device = a.device();
  const Index n = a.rows();
  const Index lead = a.layout().col_stride;
  const Index most_tilers = kTilersPerUnit * device.info().compute_units;
  const Work p(a.placement(), lead, kUpdateRank);
  const Work q(a.placement(), lead, kUpdateRank);
  const Work parts(a.placement(), lead, lead / square.side() + 1);
  const Work notes(a.placement(), kUpdateRank + most_tilers + 1, 1);
  const Work bands = Work::full(a.placement(), lead, 2, 0);
  cl_kernel multiply = a.kernel("multiply_trailing", tridiagonal_program(a.placement()));
  cl_kernel reflect = a.kernel("add_reflector", tridiagonal_program(a.placement()));
  const Index cell_bytes = size_of(a.array().type());

  bands.block({0, 0, 1, 1}).assign(a.block({0, 0, 1, 1}));
  Progress progress("finding eigenvalues", n);
  for (cl_int top = 1, filled = 0; top < n; top++) {
    const Index rows = n - top;
    const Index across = lead / square.side() - top / square.side();
    const Index groups = filled + 1 + std::min(most_tilers, across * (across + 1) / 2);
    device.launch(multiply, {square.threads(), groups},
                  {a.memory(), p.memory(), lead, top, filled, parts.memory(), notes.memory()},
                  rows * rows / 2 * cell_bytes);
    device.launch(reflect, {square.threads(), ceil_div(lead - top, square.span)},
                  {a.memory(), p.memory(), q.memory(), lead, top, filled, parts.memory(),
                   notes.memory(), static_cast<cl_int>(groups), bands.memory()},
                  rows * (filled + across) * cell_bytes);
    filled += 2;
    // The first panel is a reflector short, so that the products start on round rows.
    if ((top + 1) % (kUpdateRank / 2) == 0) {
      const Region rest{top + 1, 0, rows - 1, filled};
      subtract_panel(a.from(top + 1, top + 1), p.block(rest), q.block(rest));
      filled = 0;
    }
    progress.step();
  }
  const std::vector<double> values = bands.values();
  return {{values.begin(), values.begin() + n}, {values.begin() + lead, values.begin() + lead + n}};
}

}  // namespace

ProgramSpec tridiagonal_program(const Placement& where) {
  return Square(where.device).program("tridiagonal.cl", where.type);
}

void Eigensystem::sort() {
  if (std::is_sorted(values.rbegin(), values.rend())) return;
  std::vector<Index> order(values.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](Index i, Index j) { return values[i] > values[j]; });
  std::sort(values.rbegin(), values.rend());
  if (vectors) vectors = vectors->columns_at(std::move(order));
}

Eigensystem symmetric_eigensystem(const Array& x, const Placement& where, bool with_vectors) {
  const Index n = x.rows();
  const Square square(where.device);
  const Index lead = ceil_div(n, square.side()) * square.side();
  const Work padded = Work::full(where, lead, lead, 0);
  const Work a = padded.block({0, 0, n, n});
  {
    const Work given = Work::reading(x, where.type);
    a.assign_lower(given, given.diagonal());
  }
  const double factor = normalise(padded);
  Eigensystem system = eigensystem(reduce_to_tridiagonal(a, square), where, with_vectors);
  for (double& value : system.values) value /= factor;
  const Work reflectors = a.block({1, 0, n - 1, n - 1});
  if (system.vectors) {
    Reflectors{reflectors, reflectors.diagonal()}.apply_to(system.vectors->from(1, 0), false);
  }
  return system;
}

}  // namespace gpumat
