#include "series/filters.h"

#include "array/pipeline.h"
#include "array/streaming.h"
#include "memory/footprint.h"
#include "work/work.h"

namespace gpumat {
namespace {

// A work-item of the recursion waits for each of its terms, so a launch takes only this many.
constexpr Index kTermsPerLaunch = 1 << 13;

// Small work-groups spread a few thousand series over all of a card.
constexpr Index kSeriesPerGroup = 32;

// A term's two loads take as long as this many multiply-adds.
constexpr double kOperationsPerTerm = 16;

// Makes the result's columns from the same columns of the operands.
using Filter = std::function<void(const Work& out, const std::vector<Work>& operands)>;

Array filtered_whole(const std::vector<Array>& operands, const Filter& filter) {
  const Array& x = operands.front();
  std::vector<Work> pinned;
  pinned.reserve(operands.size());
  for (const Array& operand : operands) pinned.push_back(Work::reading(operand, x.type()));
  const Work out(x.placement(), x.rows(), x.cols());
  filter(out, pinned);
  return out.array();
}

Array filtered_in_tiles(const std::vector<Array>& operands, const Filter& filter) {
  const Array& x = operands.front();
  Pipeline pipeline(x.device(), operands);
  Index bytes_per_column = 2 * x.rows() * size_of(x.type());
  for (const Array& operand : operands) {
    bytes_per_column += 2 * operand.rows() * Pipeline::bytes_per_cell(operand, x.type());
  }
  const Index cells = pipeline.cells_per_tile(ceil_div(bytes_per_column, x.rows()));
  const Pieces pieces(Layout::dense(1, x.cols()), std::max<Index>(1, cells / x.rows()));
  Array result = uninitialised_on_host(x.placement(), x.rows(), x.cols());
  Progress progress("filtering", pieces.count());
  pipeline.run(pieces.count(), progress, [&](Index number) {
    const Region part = pieces.region(number);
    const auto columns_of = [part](const Array& whole) {
      return whole.block({0, part.col, whole.rows(), part.cols});
    };
    std::vector<Array> tiles;
    tiles.reserve(operands.size());
    for (const Array& operand : operands) {
      tiles.push_back(pipeline.fetch(columns_of(operand), x.type()));
    }
    return [&, tiles, columns_of] {
      pipeline.deliver(filtered_whole(tiles, filter), columns_of(result));
    };
  });
  return result;
}

Array filtered(const std::vector<Array>& operands, const Filter& filter) {
  const Array& x = operands.front();
  Footprint footprint(x.device());
  for (const Array& operand : operands) {
    evaluate_unless_streamed(operand);
    footprint.add(*operand.buffer);
  }
  return footprint.add(x.bytes()).fits() ? filtered_whole(operands, filter)
                                         : filtered_in_tiles(operands, filter);
}

cl_kernel filter_kernel(const char* name, const Work& out) {
  return out.kernel(name, {{"filters.cl"}, Defines().set("T", out.array().type())});
}

}  // namespace

Array moving_filter(const Array& x, const Array& weights, Index ahead, bool is_circular) {
  const OpScope scope("filter");
  const Work taps = Work::reading(weights, x.type());
  return filtered({x}, [&](const Work& out, const std::vector<Work>& operands) {
    Device& device = out.device();
    std::vector<Argument> arguments{out.memory()};
    for (const Work& operand : {operands[0], taps}) operand.add_to(arguments);
    arguments.insert(arguments.end(),
                     {out.rows(), out.cols(), taps.rows(), ahead, cl_int{is_circular}});
    const Index cells = out.array().size();
    const double terms = static_cast<double>(cells) * static_cast<double>(taps.rows());
    device.launch(filter_kernel("moving_filter", out),
                  {device.group_size(), ceil_div(cells, device.group_size()), 1,
                   device.seconds_at_worst(kOperationsPerTerm * terms, x.type())},
                  arguments, 2 * out.array().bytes());
  });
}

Array recursive_filter(const Array& x, const Array& weights, const Array& init) {
  const OpScope scope("filter");
  const Work taps = Work::reading(weights, x.type());
  const Index rows_per_launch = ceil_div(kTermsPerLaunch, taps.rows());
  return filtered({x, init}, [&](const Work& out, const std::vector<Work>& operands) {
    Device& device = out.device();
    for (Index from = 0; from < out.rows(); from += rows_per_launch) {
      const Index to = std::min(from + rows_per_launch, out.rows());
      std::vector<Argument> arguments{out.memory()};
      for (const Work& operand : {operands[0], taps, operands[1]}) operand.add_to(arguments);
      arguments.insert(arguments.end(), {out.rows(), out.cols(), taps.rows(), from, to});
      const Index cells = (to - from) * out.cols();
      const double terms = static_cast<double>(cells) * static_cast<double>(taps.rows());
      device.launch(filter_kernel("recursive_filter", out),
                    {kSeriesPerGroup, ceil_div(out.cols(), kSeriesPerGroup), 1,
                     device.seconds_at_worst(kOperationsPerTerm * terms, x.type())},
                    arguments, 2 * cells * size_of(x.type()));
    }
  });
}

}  // namespace gpumat
