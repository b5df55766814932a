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
  where.device.launch(out.kernel("distances", "distance.cl", threads, defines),
                      {threads, groups, 1, where.device.seconds_at_worst(operations, where.type)},
                      arguments, x.bytes() + y.bytes() + out.array().bytes());
  return out.array();
}

Array distances_in_tiles(const Array& x, const Array& y, const Metric& metric,
                         const Placement& where) {
  Array result = uninitialised_on_host(where, x.rows(), y.rows());
  Pipeline pipeline(where.device, {x, y});
  const Index width = size_of(where.type);
  const Index fetched =
      Pipeline::bytes_per_cell(x, where.type) + Pipeline::bytes_per_cell(y, where.type);
  const auto fits = [&](Index side) {
    return 2 * side * (side * width + x.cols() * fetched) <= pipeline.room() &&
           side * std::max(side, x.cols()) * width <= pipeline.largest_tile();
  };
  Index side = kLongestTileSide;
  while (side > 1 && !fits(side)) side = side * 3 / 4;
  const Index down = ceil_div(x.rows(), side);
  const Index steps = down * ceil_div(y.rows(), side);
  Progress progress(steps);
  pipeline.run(steps, progress, [&](Index step) {
    const auto rows_of = [&](const Array& points, Index first) {
      return pipeline.fetch(
          points.block({first, 0, std::min(side, points.rows() - first), points.cols()}),
          where.type);
    };
    const Index row = step % down * side;
    const Index col = step / down * side;
    return [&, row, col, left = rows_of(x, row), right = rows_of(y, col)] {
      pipeline.deliver(distances_on_device(left, right, metric, where),
                       result.block({row, col, left.rows(), right.rows()}));
    };
  });
  return result;
}

}  // namespace

Array distances(const Array& x, const Array& y, const Metric& metric, const Placement& where) {
  if (std::count(kMetrics.begin(), kMetrics.end(), metric.name) == 0) {
    throw ArgumentError(text("There is no metric \"", metric.name, "\"."));
  }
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

}  // namespace gpumat
