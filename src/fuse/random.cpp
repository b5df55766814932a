#include "fuse/random.h"

namespace gpumat {

Array random_matrix(std::string_view op, std::vector<Term> parameters, const RandomKey& key,
                    const Placement& where, Index rows, Index cols) {
  parameters.insert(parameters.begin(), Positions{Layout::dense(rows, cols), key});
  Array x = map(op, std::move(parameters), where, rows, cols);
  evaluate(x);
  return x;
}

Array normal_noise(const RandomKey& key, const Placement& where, Index rows, Index cols) {
  return random_matrix("rnorm", {Scalar::of(0), Scalar::of(1)}, key, where, rows, cols);
}

}  // namespace gpumat
