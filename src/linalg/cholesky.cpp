#include "linalg/cholesky.h"

#include "core/profiler.h"
#include "linalg/triangular.h"

namespace gpumat {
namespace {

// Narrow steps take the fewest launches, but each rewrites all that is left of the matrix. Beyond
// this side that costs more.
constexpr Index kLargestForNarrowSteps = 4096;
constexpr Index kWideStep = 512;

void factor_block(const Work& a) {
  std::vector<Argument> arguments;
  a.transposed().add_to(arguments);
  arguments.emplace_back(static_cast<cl_int>(a.rows()));
  with_widest_group(a.device(), [&](Index threads) {
    a.device().launch(
        a.kernel("cholesky", "cholesky.cl", threads, Defines().set("SIDE", kBlockSide)),
        {threads, 1}, arguments, a.array().bytes());
  });
}

}  // namespace

void factor_cholesky(const Work& a) {
  const OpScope scope("chol");
  Work rest = a;
  while (rest.rows() > kBlockSide) {
    const Index step = rest.rows() > kLargestForNarrowSteps ? kWideStep : kBlockSide;
    const Work corner = rest.block({0, 0, step, step});
    const Work band = rest.from(0, step).rows_from(0, step);
    factor_cholesky(corner);
    solve_triangular(corner.transposed(), Triangle::lower, Diagonal::stored, band);
    rest = rest.from(step, step);
    rest.subtract_product(band.transposed(), band);
  }
  factor_block(rest);
}

}  // namespace gpumat
