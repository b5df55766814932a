#include "linalg/cholesky.h"

#include <cmath>
#include <numeric>

#include "core/profiler.h"
#include "linalg/band.h"
#include "linalg/triangular.h"

namespace gpumat {
namespace {

// From this side on, the half of a square that a symmetric product skips is worth a launch.
constexpr Index kLeastSymmetricSide = 1024;

// With pivoting, so many columns are made between updates of the rest.
constexpr Index kPivotedPanel = 256;

// `a` is the first rows of what is left of the matrix, and `r` the same cells of the factor.
// Halving them puts nearly all of the work in deep products.
void factor_rows(const Work& a, const Work& r) {
  const Index height = band_height(a.device());
  if (a.rows() <= height) return eliminate_symmetric(a, r);
  const Index top = middle(a.rows(), height);
  factor_rows(a.rows_from(0, top), r.rows_from(0, top));
  const Work rest = a.from(top, top);
  const Work done = r.from(0, top).rows_from(0, top);
  const Work above = done.cols_from(0, rest.rows());
  const Index split = rest.rows() >= kLeastSymmetricSide ? rest.rows() : rest.cols();
  rest.cols_from(0, split).subtract_product(above.transposed(), done.cols_from(0, split));
  rest.from(0, split).subtract_product(above.transposed(), done.from(0, split));
  factor_rows(rest, r.from(top, top));
}

}  // namespace

Work cholesky_factor(const Work& a) {
  const OpScope scope("chol");
  Work r = Work::full(a.placement(), a.rows(), a.cols(), 0);
  factor_rows(a, r);
  return r;
}

// No row moves until the end. The host keeps the diagonal, and so waits for each column.
PivotedCholesky pivoted_cholesky(const Work& a, double least) {
  const OpScope scope("chol");
  const Index n = a.rows();
  const Work columns = Work::full(a.placement(), n, n, 0);
  std::vector<double> rest = a.diagonal().values();
  std::vector<Index> pivots(n);
  std::iota(pivots.begin(), pivots.end(), 0);
  const auto is_smaller = [&](Index i, Index j) { return rest[i] < rest[j]; };
  Index rank = 0;
  double largest = 0;
  for (Index first = 0; rank < n; rank++) {
    const auto best = std::max_element(pivots.begin() + rank, pivots.end(), is_smaller);
    largest = rest[*best];
    if (!(largest > least)) break;
    std::iter_swap(pivots.begin() + rank, best);
    const Index pivot = pivots[rank];
    const Work panel = columns.cols_from(first, rank - first);
    const Work left = a.cols_from(pivot, 1);
    if (rank > first) left.subtract_product(panel, panel.rows_from(pivot, 1).transposed());
    std::vector<double> column = left.values();
    column[pivot] = largest;
    const double root = std::sqrt(largest);
    for (Index i = 0; i < rank; i++) column[pivots[i]] = 0;
    for (Index i = 0; i < n; i++) {
      column[i] /= root;
      rest[i] -= column[i] * column[i];
    }
    a.device().transfers().upload(
        [&](const Region& piece, const HostView& chunk) {
          copy_cells(HostView{column.data(), DType::float64, Layout::dense(n, 1)}.block(piece),
                     chunk);
        },
        columns.memory(), a.array().type(), columns.cols_from(rank, 1).layout());
    if (rank + 1 - first < kPivotedPanel) continue;
    // A copy, so that both triangles change.
    const Work done = columns.cols_from(first, kPivotedPanel);
    a.subtract_product(done, Work::copy_of(done.array(), a.placement()).transposed());
    first = rank + 1;
  }
  return {columns.transposed().columns_at(pivots), pivots, rank, largest};
}

}  // namespace gpumat
