#include "batch/members.h"

#include "array/streaming.h"
#include "index/selection.h"
#include "memory/footprint.h"

namespace gpumat {
namespace {

Batches on_device(const Batches& operands, const std::vector<Member>& columns, Index count,
                  const Placement& where, const MembersLaunch& launch) {
  Works inputs;
  for (const Array& x : operands) {
    inputs.push_back(Work::reading(dense_values(x, where.type), where.type));
  }
  Works outputs;
  Batches results;
  for (const auto& [type, cells] : columns) {
    results.push_back(
        outputs.emplace_back(Placement{where.device, type, where.home}, cells, count).array());
  }
  launch(inputs, outputs);
  return results;
}

}  // namespace

Batches for_members(const Batches& operands, const std::vector<Member>& columns, Index scratch,
                    const Placement& where, const MembersLaunch& launch) {
  Index count = 1;
  Index cells = scratch;
  Footprint footprint(where.device);
  for (const Array& x : operands) {
    evaluate_unless_streamed(x);
    count = std::max(count, x.cols());
    cells += x.rows();
    footprint.add(*x.buffer);
    if (x.type() != where.type || !x.layout.is_dense())
      footprint.add(x.size() * size_of(where.type));
  }
  for (const Member& column : columns) {
    cells += column.cells;
    footprint.add(count * column.cells * size_of(column.type));
  }
  if (footprint.add(count * scratch * size_of(where.type)).fits()) {
    return on_device(operands, columns, count, where, launch);
  }

  Batches results;
  for (const auto& [type, height] : columns) {
    results.push_back(uninitialised_on_host({where.device, type, where.home}, height, count));
  }
  Pipeline pipeline(where.device, operands);
  const Index members = pipeline.cells_per_tile(3 * Index{size_of(where.type)}) / cells;
  const Pieces pieces(Layout::dense(1, count), std::max<Index>(1, members));
  Progress progress("working through the batch", pieces.count());
  pipeline.run(pieces.count(), progress, [&](Index number) {
    const Region some = pieces.region(number);
    const auto own = [some](const Array& x) {
      return x.cols() == 1 ? x : x.block({0, some.col, x.rows(), some.cols});
    };
    Batches tiles;
    for (const Array& x : operands) tiles.push_back(pipeline.fetch(own(x), where.type));
    return [&, tiles, own, some] {
      const Batches parts = on_device(tiles, columns, some.cols, where, launch);
      for (std::size_t i = 0; i < parts.size(); i++) pipeline.deliver(parts[i], own(results[i]));
    };
  });
  return results;
}

}  // namespace gpumat
