#pragma once

#include "array/pipeline.h"
#include "fuse/expression.h"

namespace gpumat {

// The operand with the result's rows and columns, if strides alone can recycle it.
std::optional<Layout> stretched(const Layout& x, Index rows, Index cols);

// An Expression that does not fit on the device, as a series of small ones that do. Each tile is
// whole columns or part of one, and so a run of cells in R's order.
class Tiles {
 public:
  enum class Order : std::uint8_t { by_column, by_row };
  using Work = std::function<void(const Expression& tile, const Region& region)>;

  // The work may take `own_bytes` of the device for each cell. No tile is below `least_cells`.
  Tiles(const Expression& whole, Index own_bytes, Index least_cells = 1);

  void for_each(Order order, const Work& work);
  Pipeline& pipeline() { return pipeline_; }

 private:
  Array part_of(std::size_t input, const Region& region) const;

  const Expression& whole_;
  const std::vector<Array> inputs_;
  Pipeline pipeline_;
  const Index capacity_;
  std::vector<Array> sources_;  // what each input's parts are cut from
};

}  // namespace gpumat
