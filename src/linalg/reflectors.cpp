#include "linalg/reflectors.h"

#include "core/profiler.h"
#include "linalg/triangular.h"

namespace gpumat {
namespace {

// Enough for products at full speed.
constexpr Index kReflectorsAtOnce = 256;

// Applies the block that starts at reflector `first` to the rows `c` that it acts on. Its product
// is I - V S^-1 V', where S is the upper triangle of V'V with its diagonal halved
// (Joffrain, Low, Quintana-Orti, van de Geijn and Van Zee, 2006).
void apply_block(const Reflectors& all, Index first, const Work& c, bool transposed) {
  const Index count = std::min(kReflectorsAtOnce, all.leading.rows() - first);
  const Work v(c.placement(), c.rows(), count);
  const Work s(c.placement(), count, count);
  const Work weights(c.placement(), count, c.cols());
  v.assign_lower(all.below.from(first, first), all.leading.from(first, 0));
  s.assign_product(v.transposed(), v);
  weights.assign_product(v.transposed(), c);
  solve_triangular(s, transposed ? Triangle::lower : Triangle::upper, Diagonal::halved, weights);
  c.subtract_product(v, weights);
}

}  // namespace

void Reflectors::apply_to(const Work& c, bool transposed) const {
  const OpScope scope("reflect");
  const Index blocks = c.cols() == 0 ? 0 : ceil_div(leading.rows(), kReflectorsAtOnce);
  for (Index turn = 0; turn < blocks; turn++) {
    const Index first = (transposed ? turn : blocks - 1 - turn) * kReflectorsAtOnce;
    apply_block(*this, first, c.from(first, 0), transposed);
  }
}

Work Reflectors::first_columns(Index count) const {
  const OpScope scope("reflect");
  Work q = Work::identity(below.placement(), below.rows(), count);
  // A reflector leaves alone the columns before its own, which are still those of the identity.
  const Index acting = std::min(count, leading.rows());
  for (Index block = ceil_div(acting, kReflectorsAtOnce) - 1; block >= 0; block--) {
    const Index first = block * kReflectorsAtOnce;
    apply_block(*this, first, q.from(first, first), false);
  }
  return q;
}

}  // namespace gpumat
