#pragma once

// A launch of inst/kernels/chain_sums.cl, which has the words that are used here.

#include <optional>

#include "fuse/expression.h"

namespace gpumat {

// The weighted sums along each line of a chain, which is a row or a column.
struct ChainSums {
  Array chain;
  bool of_rows;
  std::optional<Array> weights;  // a row for each cell of a line, and a column for each sum
  Placement where;
  bool has_sums_as_rows = false;

  Index lines() const { return of_rows ? chain.rows() : chain.cols(); }
  Index length() const { return of_rows ? chain.cols() : chain.rows(); }
  Index width() const { return weights ? weights->cols() : 1; }
  Layout layout() const {
    return has_sums_as_rows ? Layout::dense(width(), lines()) : Layout::dense(lines(), width());
  }
};

// The input of a chain whose cells the kernel makes itself, as left %*% right.
struct SuppliedProduct {
  Array cells, left, right;
};

// Each has a column for each split of the lines, and those are still to be added up.
struct SplitChainSums {
  Array sums;
  std::optional<Array> second_sums;
};

// The most sums of a line, and the deepest product, that any launch takes.
inline constexpr Index kWidestChain = 256;

// Whether the kernel takes a product of that depth, which is greater for one with a vector.
bool takes_depth(const Device& device, Index depth, bool is_with_vector);

// Nothing if the work does not suit the kernel, the device or the budget. `values` are the task's
// chain. If they are complex, the imaginary parts are a second chain, whose sums have no weights.
std::optional<SplitChainSums> launch_chain_sums(const ChainSums& task, const Expression& values,
                                                const SuppliedProduct& product);

}  // namespace gpumat
