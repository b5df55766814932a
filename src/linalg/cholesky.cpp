#include "linalg/cholesky.h"

#include "core/profiler.h"
#include "linalg/band.h"
#include "linalg/triangular.h"

namespace gpumat {
namespace {

// From this side on, the half of a square that a symmetric product skips is worth a launch.
constexpr Index kLeastSymmetricSide = 1024;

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

}  // namespace gpumat
