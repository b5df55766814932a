#pragma once

#include <optional>

#include "blas/engine.h"

namespace gpumat {

// A product with few cells and a long k cannot keep a device busy. Then k is cut into splits that
// run side by side, each into a partial result of its own, and a second kernel adds those up.
class SplitK {
 public:
  // How many splits give `wanted` work-groups when one split gives `groups`, with none shorter than
  // `least_depth`, and with partial results that stay small beside the operands.
  static Index count_for(const Product& product, Index groups, Index wanted, Index least_depth);

  // Makes at most `splits` splits, of a depth that is a multiple of `granule`. Makes only one if
  // memory is short.
  SplitK(const Product& product, Index splits, Index granule);

  Index count() const { return count_; }
  Index depth() const { return depth_; }

  // Where the first split writes. The others follow it.
  cl_mem memory() const { return parts_ ? parts_->memory() : product_.c_memory; }
  Layout layout() const {
    return parts_ ? Layout::dense(product_.m(), product_.n()) : product_.c.layout;
  }

  void sum_into_result() const;
  static ProgramSpec program(const Device& device, DType type);

 private:
  const Product& product_;
  Index depth_, count_;
  std::optional<Pin> parts_;
};

}  // namespace gpumat
