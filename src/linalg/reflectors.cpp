#include "linalg/reflectors.h"

#include "core/profiler.h"
#include "linalg/triangular.h"

namespace gpumat {
namespace {

// Enough for products at full speed.
constexpr Index kReflectorsAtOnce = 256;

// Their product is I - V S^-1 V', where S is the upper triangle of V'V with its diagonal halved
// (Joffrain, Low, Quintana-Orti, van de Geijn and Van Zee, 2006).
void apply_at_once(const Work& below, const Work& leading, const Work& c, bool transposed) {
  const Index count = below.cols();
  const Work v(c.placement(), below.rows(), count);
  const Work s(c.placement(), count, count);
  const Work weights(c.placement(), count, c.cols());
  v.assign_lower(below, leading);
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
    const Index count = std::min(kReflectorsAtOnce, leading.rows() - first);
    apply_at_once(below.from(first, first).cols_from(0, count), leading.rows_from(first, count),
                  c.from(first, 0), transposed);
  }
}

}  // namespace gpumat
