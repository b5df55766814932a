#include "index/order.h"

#include <cmath>

#include "array/pipeline.h"
#include "core/profiler.h"
#include "fuse/expression.h"
#include "index/items.h"
#include "index/selection.h"
#include "memory/footprint.h"

namespace gpumat {
namespace {

// Twice as many are slower, though they save a pass.
constexpr Index kPerItem = 8;

// The multiply-adds that a step of a merge is worth.
constexpr double kOperationsPerStep = 32;

constexpr Index kPlaceBytes = size_of(DType::integer);

Placement places_beside(const Array& x) { return {x.device(), DType::integer, x.home()}; }

cl_kernel order_kernel(const char* name, const Array& x, bool with_places) {
  if (is_complex(x.type())) throw TypeError("This takes no complex data.");
  Defines defines;
  defines.set("T", x.type()).set("T_BYTES", size_of(x.type()));
  defines.set("IS_REAL", Index{is_floating(x.type())}).set("PLACES", Index{with_places});
  defines.set("THREADS", x.device().group_size()).set("PER_ITEM", kPerItem);
  return x.device().programs().kernel(name, {{"order.cl"}, defines});
}

template <class Make>
Sorted new_sorted(const Make& make, const Array& like, const Ordering& ordering) {
  Sorted made{make(like.placement(), like.rows(), like.cols()), std::nullopt};
  if (ordering.gives_places) made.places = make(places_beside(like), like.rows(), like.cols());
  return made;
}

// The memory of a Sorted, for a launch.
class PinnedSorted {
 public:
  explicit PinnedSorted(const Sorted& x) : values_(x.values.buffer) {
    if (x.places) places_.emplace(x.places->buffer);
  }

  cl_mem values() const { return values_.memory(); }
  cl_mem places() const { return places_ ? places_->memory() : nullptr; }

 private:
  Pin values_;
  std::optional<Pin> places_;
};

Index bytes_per_value(const Array& x, const Ordering& ordering) {
  return size_of(x.type()) + (ordering.gives_places ? kPlaceBytes : 0);
}

Grid grid_of(const Array& x, Index groups, double steps) {
  const double operations = static_cast<double>(x.size()) * steps * kOperationsPerStep;
  return {x.device().group_size(), groups, 1,
          x.device().seconds_at_worst(operations, DType::integer)};
}

// `given` is dense. If it has no places, its rows are numbered from `first_place`.
Sorted sorted_stretches(const Sorted& given, Index first_place, const Ordering& ordering) {
  const Array& x = given.values;
  const Index stretch = x.device().group_size() * kPerItem;
  const Index width = std::clamp(next_power_of_two(x.rows()), kPerItem, stretch);
  const Index groups = ceil_div(x.rows(), width) * ceil_div(x.cols(), stretch / width);
  Sorted result = new_sorted(uninitialised, x, ordering);
  const PinnedSorted from(given);
  const PinnedSorted to(result);
  x.device().launch(
      order_kernel("sort_stretches", x, ordering.gives_places),
      grid_of(x, groups, std::log2(width)),
      {from.values(), x.layout.offset, from.places(), as_int(first_place), to.values(), to.places(),
       as_int(x.rows()), x.cols(), as_int(width), as_int(Index{ordering.decreasing})},
      2 * x.size() * bytes_per_value(x, ordering));
  return result;
}

Sorted sorted_on_device(const Sorted& given, Index first_place, const Ordering& ordering) {
  Sorted runs = sorted_stretches(given, first_place, ordering);
  const Array& x = given.values;
  Device& device = x.device();
  const Index stretch = device.group_size() * kPerItem;
  if (x.rows() <= stretch) return runs;

  const Index stretches = ceil_div(x.rows(), stretch) * x.cols();
  const Pin paths(uninitialised(places_beside(x), stretches, 1).buffer);
  const Argument decreasing = as_int(Index{ordering.decreasing});
  Sorted merged = new_sorted(uninitialised, x, ordering);
  for (Index run = stretch; run < x.rows(); run *= 2) {
    const PinnedSorted from(runs);
    const PinnedSorted to(merged);
    device.launch_per_item(
        order_kernel("find_paths", x, false), stretches,
        {stretches, from.values(), paths.memory(), as_int(x.rows()), run, decreasing},
        stretches * kPlaceBytes);
    device.launch(order_kernel("merge_stretches", x, ordering.gives_places),
                  grid_of(x, stretches, 1),
                  {from.values(), from.places(), paths.memory(), to.values(), to.places(),
                   as_int(x.rows()), run, decreasing},
                  2 * x.size() * bytes_per_value(x, ordering));
    std::swap(runs, merged);
  }
  return runs;
}

Array dense(const Array& x) { return dense_values(x, x.type()); }

void deliver(Pipeline& pipeline, const Sorted& tile, const Sorted& whole, const Region& region) {
  pipeline.deliver(tile.values, whole.values.block(region));
  if (tile.places && whole.places) pipeline.deliver(*tile.places, whole.places->block(region));
}

// The merge path of order.cl, for two adjacent runs on the host.
Index taken_from_first(const Array& pair, Index first_length, Index count, bool decreasing) {
  const auto value = [&](Index row) {
    return (decreasing ? -1 : 1) * only_value(pair.block({row, 0, 1, 1}));
  };
  Index taken = std::max<Index>(0, count - (pair.rows() - first_length));
  for (Index high = std::min(count, first_length); taken < high;) {
    const Index probe = (taken + high) / 2;
    const double second = value(first_length + count - 1 - probe);
    if (!std::isnan(second) && !(second >= value(probe))) {
      high = probe;
    } else {
      taken = probe + 1;
    }
  }
  return taken;
}

// The parts of two runs that a region of their merge comes from, unless they are empty.
std::vector<Region> sources_of(const Array& runs, Index run, const Region& region,
                               bool decreasing) {
  const Index start = region.row / (2 * run) * 2 * run;
  const Array pair = runs.block({start, region.col, std::min(2 * run, runs.rows() - start), 1});
  const Index middle = std::min(run, pair.rows());
  const Index done = region.row - start;
  const Index before = taken_from_first(pair, middle, done, decreasing);
  const Index taken = taken_from_first(pair, middle, done + region.rows, decreasing) - before;
  std::vector<Region> sources;
  if (taken > 0) sources.push_back({start + before, region.col, taken, 1});
  if (taken < region.rows) {
    sources.push_back({start + middle + done - before, region.col, region.rows - taken, 1});
  }
  return sources;
}

// One pass over runs that are on the host. Each tile is sorted from its two sources.
Sorted merged_in_tiles(const Sorted& runs, Index run, const Ordering& ordering, Pipeline& pipeline,
                       const Pieces& pieces, Progress& progress) {
  Sorted merged = new_sorted(uninitialised_on_host, runs.values, ordering);
  pipeline.run(pieces.count(), progress, [&](Index number) {
    const Region region = pieces.region(number);
    std::vector<Array> values;
    std::vector<Array> places;
    for (const Region& source : sources_of(runs.values, run, region, ordering.decreasing)) {
      values.push_back(pipeline.fetch(runs.values.block(source), runs.values.type()));
      if (runs.places) places.push_back(pipeline.fetch(runs.places->block(source), DType::integer));
    }
    return [&, region, values, places] {
      Sorted tile{joined(values, false, runs.values.placement()), std::nullopt};
      if (!places.empty()) tile.places = joined(places, false, places_beside(runs.values));
      deliver(pipeline, sorted_on_device(tile, 1, ordering), merged, region);
    };
  });
  return merged;
}

Sorted sorted_in_tiles(const Array& x, const Ordering& ordering) {
  const OpScope scope("tiles");
  Sorted runs = new_sorted(uninitialised_on_host, x, ordering);
  Pipeline pipeline(x.device(), {x});
  // Two tiles arrive, one is made dense, two are merged between, and one leaves.
  const Pieces pieces(x.layout,
                      pipeline.cells_per_tile(4 * bytes_per_value(x, ordering) + 1 +
                                              2 * std::max(bytes_per_value(x, ordering),
                                                           Pipeline::bytes_per_cell(x, x.type()))));
  const auto passes = static_cast<Index>(std::log2(next_power_of_two(pieces.down())));
  Progress progress("sorting", pieces.count() * (1 + passes));
  pipeline.run(pieces.count(), progress, [&](Index number) {
    const Region region = pieces.region(number);
    return [&, region, tile = pipeline.fetch(x.block(region), x.type())] {
      deliver(pipeline, sorted_on_device({dense(tile), std::nullopt}, region.row + 1, ordering),
              runs, region);
    };
  });
  for (Index run = pieces.region(0).rows; run < x.rows(); run *= 2) {
    runs = merged_in_tiles(runs, run, ordering, pipeline, pieces, progress);
  }
  return runs;
}

Array counted_on_device(const Array& sorted, const Array& queries, bool ties,
                        const std::optional<Array>& earlier) {
  Array counts = uninitialised(places_beside(queries), queries.rows(), queries.cols());
  const PinnedSorted asked({queries, earlier});
  const Pin among(sorted.buffer);
  const Pin out(counts.buffer);
  queries.device().launch(order_kernel("count_preceding", queries, false),
                          grid_of(queries, ceil_div(queries.size(), queries.device().group_size()),
                                  std::log2(sorted.rows() + 1)),
                          {queries.size(), asked.values(), queries.layout.offset, queries.rows(),
                           among.memory(), sorted.layout.offset, as_int(sorted.rows()),
                           as_int(Index{ties}), asked.places(), out.memory()},
                          queries.bytes() + counts.bytes());
  return counts;
}

// Counts add up over the parts of a column.
Array counted_in_tiles(const Array& sorted, const Array& queries, bool ties) {
  const OpScope scope("tiles");
  Array counts = uninitialised_on_host(places_beside(queries), queries.rows(), queries.cols());
  Pipeline pipeline(queries.device(), {sorted, queries});
  const Index capacity =
      pipeline.cells_per_tile(6 * Index{size_of(queries.type())} + 3 * kPlaceBytes);
  const Index width = std::max<Index>(1, capacity / std::max(sorted.rows(), queries.rows()));
  const Pieces pieces(queries.layout, std::min(capacity, width * queries.rows()));
  const Index parts = std::max<Index>(1, ceil_div(sorted.rows(), capacity));
  Progress progress("searching", pieces.count() * parts);
  std::optional<Array> asked;
  std::optional<Array> so_far;
  pipeline.run(pieces.count() * parts, progress, [&](Index number) {
    const Region region = pieces.region(number / parts);
    const Index first = number % parts * capacity;
    const Region part{first, region.col, std::min(capacity, sorted.rows() - first), region.cols};
    if (first == 0) asked = pipeline.fetch(queries.block(region), queries.type());
    return [&, region, part, tile = *asked,
            among = pipeline.fetch(sorted.block(part), sorted.type())] {
      so_far = counted_on_device(dense(among), dense(tile), ties, so_far);
      if (part.row + part.rows < sorted.rows()) return;
      pipeline.deliver(*so_far, counts.block(region));
      so_far.reset();
    };
  });
  return counts;
}

// With the dense copy that it may need.
Footprint& add_operand(Footprint& footprint, const Array& x) {
  evaluate_unless_streamed(x);
  return footprint.add(*x.buffer).add(x.layout.is_dense() ? 0 : x.bytes());
}

}  // namespace

Sorted sorted_columns(const Array& x, const Ordering& ordering) {
  if (x.size() == 0) return new_sorted(uninitialised, x, ordering);
  Footprint footprint(x.device());
  add_operand(footprint, x).add(x.size() * kPlaceBytes / kPerItem);
  for (int copy = 0; copy < 2; copy++) {
    footprint.add(x.bytes()).add(ordering.gives_places ? x.size() * kPlaceBytes : 0);
  }
  return footprint.fits() ? sorted_on_device({dense(x), std::nullopt}, 1, ordering)
                          : sorted_in_tiles(x, ordering);
}

Array count_preceding(const Array& sorted, const Array& queries, bool ties) {
  if (queries.size() == 0 || sorted.size() == 0) {
    std::int32_t none = 0;
    return filled(places_beside(queries), queries.rows(), queries.cols(),
                  {&none, DType::integer, Layout::dense(1, 1)});
  }
  evaluate(sorted);
  evaluate(queries);
  Footprint footprint(queries.device());
  add_operand(add_operand(footprint, sorted), queries).add(queries.size() * kPlaceBytes);
  return footprint.fits() ? counted_on_device(dense(sorted), dense(queries), ties, std::nullopt)
                          : counted_in_tiles(sorted, queries, ties);
}

}  // namespace gpumat
