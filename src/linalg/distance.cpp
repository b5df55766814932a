#include "linalg/distance.h"

#include "array/streaming.h"
#include "core/error.h"
#include "linalg/square.h"
#include "memory/footprint.h"

namespace gpumat {
namespace {

constexpr std::array<std::string_view, 5> kMetrics{"euclidean", "sqEuclidean", "manhattan",
                                                   "maximum", "minkowski"};

// A plain sum of more floats than this could be off in its fifth digit.
constexpr Index kLongestPlainSum = 4096;

// Larger tiles stream no faster, and delay interrupts.
constexpr Index kLongestTileSide = 4096;

// Half of each tile on the diagonal is wasted, so with this many an eighth of the work is. But a
// smaller tile than the least would cost more in waiting than it saves.
constexpr Index kTilesAlongDiagonal = 8;
constexpr Index kLeastTileSide = 256;

Array distances_on_device(const Array& x, const Array& y, const Metric& metric,
                          const Placement& where) {
  const Work out(where, x.rows(), y.rows());
  const Work left = Work::reading(x, where.type);
  const Work right = Work::reading(y, where.type);
  std::vector<Argument> arguments{out.memory()};
  left.add_to(arguments);
  right.add_to(arguments);
  arguments.insert(arguments.end(), {x.rows(), y.rows(), x.cols()});
  arguments.push_back(where.type == DType::float64 ? Argument(metric.power)
                                                   : Argument(static_cast<float>(metric.power)));
  const double operations = static_cast<double>(out.array().size()) *
                            static_cast<double>(x.cols()) * (metric.name == "minkowski" ? 128 : 4);
  const Square square(where.device);
  const Index threads = square.threads();
  const Index groups = ceil_div(x.rows(), square.side()) * ceil_div(y.rows(), square.side());
  Defines defines = Defines().set("SPAN", square.span).set(text("METRIC_", metric.name), 1);
  if (x.cols() > kLongestPlainSum) defines.set("IN_STRETCHES", 1);
  where.device.launch(
      out.kernel("distances", strided_program("distance.cl", where.type, threads, defines)),
      {threads, groups, 1, where.device.seconds_at_worst(operations, where.type)}, arguments,
      x.bytes() + y.bytes() + out.array().bytes());
  return out.array();
}

// The side of the largest square of distances, up to `most`, that the pipeline has room for.
Index tile_side(const Pipeline& pipeline, const Array& x, const Array& y, DType type, Index most) {
  const Index width = size_of(type);
  const Index fetched = Pipeline::bytes_per_cell(x, type) + Pipeline::bytes_per_cell(y, type);
  const auto fits = [&](Index side) {
    return 2 * side * (side * width + x.cols() * fetched) <= pipeline.room() &&
           side * std::max(side, x.cols()) * width <= pipeline.largest_tile();
  };
  Index side = std::min(most, kLongestTileSide);
  while (side > 1 && !fits(side)) side = side * 3 / 4;
  return side;
}

// Hands `deliver` each square of that side, or only those that reach below the diagonal.
void for_each_tile(Pipeline& pipeline, const Array& x, const Array& y, Index side, bool only_lower,
                   const Metric& metric, const Placement& where,
                   const std::function<void(const Array&, const Region&)>& deliver) {
  const Index down = ceil_div(x.rows(), side);
  const Index steps = only_lower ? down * (down + 1) / 2 : down * ceil_div(y.rows(), side);
  Progress progress("measuring distances", steps);
  Index row = 0;
  Index col = 0;
  pipeline.run(steps, progress, [&](Index /*step*/) {
    const Region tile{row, col, std::min(side, x.rows() - row), std::min(side, y.rows() - col)};
    row += side;
    if (row >= x.rows()) {
      col += side;
      row = only_lower ? col : 0;
    }
    return [&, tile, left = pipeline.fetch(x.block({tile.row, 0, tile.rows, x.cols()}), where.type),
            right = pipeline.fetch(y.block({tile.col, 0, tile.cols, y.cols()}), where.type)] {
      deliver(distances_on_device(left, right, metric, where), tile);
    };
  });
}

Array distances_in_tiles(const Array& x, const Array& y, const Metric& metric,
                         const Placement& where) {
  Array result = uninitialised_on_host(where, x.rows(), y.rows());
  Pipeline pipeline(where.device, {x, y});
  for_each_tile(
      pipeline, x, y, tile_side(pipeline, x, y, where.type, kLongestTileSide), false, metric, where,
      [&](const Array& tile, const Region& place) { pipeline.deliver(tile, result.block(place)); });
  return result;
}

// Copies those `cells` of a square of side `n` that lie below its diagonal to their places.
void pack_lower(const HostView& cells, Index first_row, Index first_col, Index n,
                const HostView& packed) {
  for (Index j = 0; j < cells.layout.cols; j++) {
    const Index col = first_col + j;
    const Index row = std::max(first_row, col + 1);
    const Index count = first_row + cells.layout.rows - row;
    if (count <= 0) return;
    const Index place = col * n - col * (col + 1) / 2 + row - col - 1;
    copy_cells(cells.block({row - first_row, j, count, 1}), packed.block({place, 0, count, 1}));
  }
}

void check_metric(const Metric& metric) {
  if (std::count(kMetrics.begin(), kMetrics.end(), metric.name) == 0) {
    throw ArgumentError(text("There is no metric \"", metric.name, "\"."));
  }
}

}  // namespace

Array distances(const Array& x, const Array& y, const Metric& metric, const Placement& where) {
  check_metric(metric);
  const OpScope scope("distance");
  Array result = uninitialised(where, x.rows(), y.rows());
  if (result.size() == 0) return result;
  Footprint footprint(where.device);
  for (const Array* points : {&x, &y}) {
    evaluate_unless_streamed(*points);
    footprint.add(*points->buffer);
    if (points->type() != where.type) footprint.add(points->size() * size_of(where.type));
  }
  return footprint.add(result.bytes()).fits() ? distances_on_device(x, y, metric, where)
                                              : distances_in_tiles(x, y, metric, where);
}

void pairwise_distances(const Array& x, const Metric& metric, const HostView& packed) {
  check_metric(metric);
  if (x.rows() < 2) return;
  const OpScope scope("distance");
  evaluate_unless_streamed(x);
  Pipeline pipeline(x.device(), {x});
  const Index most = std::max(kLeastTileSide, ceil_div(x.rows(), kTilesAlongDiagonal));
  const auto deliver = [&](const Array& tile, const Region& place) {
    pipeline.deliver(tile, [&, place](const Region& piece, const HostView& cells) {
      pack_lower(cells, place.row + piece.row, place.col + piece.col, x.rows(), packed);
    });
  };
  for_each_tile(pipeline, x, x, tile_side(pipeline, x, x, x.type(), most), true, metric,
                x.placement(), deliver);
}

}  // namespace gpumat
