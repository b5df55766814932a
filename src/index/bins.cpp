#include "index/bins.h"

#include <cmath>

#include "array/streaming.h"
#include "fuse/expression.h"
#include "fuse/reduce.h"
#include "memory/footprint.h"

namespace gpumat {
namespace {

// A little under the 32 KiB that every device has.
constexpr Index kLocalBytes = Index{30} << 10;

// Fewer work-items in a group would leave the bus idle. Wide sums may halve this.
constexpr Index kLeastLanes = 16;

// The values that a work-item adds up: fewer if the device would not be full. The most also bounds
// the error of a float's sum.
constexpr Index kShortestRun = 32, kLongestRun = 256;
constexpr Index kLoadsOfGroups = 4;

// For many_bins.cl: its table, the times that it may read the values, and its stretches.
constexpr Index kMostTableBytes = Index{48} << 10, kSpareBytes = 256;
constexpr Index kMostRanges = 8;
constexpr Index kLongestStretch = Index{1} << 20;

// Hopper has far more local memory than it reports. One large work-group takes all of a unit's.
constexpr Index kHopperTableBytes = Index{200} << 10, kHopperThreads = 1024;

bool are_few(Index count, DType type) { return count * kLeastLanes * size_of(type) <= kLocalBytes; }

bool fit_beside(const Array& parts, std::initializer_list<const Array*> operands) {
  Footprint footprint(parts.device());
  for (const Array* operand : operands) {
    evaluate_unless_streamed(*operand);
    footprint.add(*operand->buffer);
  }
  return footprint.add(parts.bytes()).fits();
}

Array row_totals(const Array& parts) {
  if (parts.cols() == 1) return parts;
  return reduce(is_floating(parts.type()) ? "sum" : "integer_sum", parts, Along::rows, false);
}

// The sums of a column of doubles, or the sizes if `x` is the `bins` themselves.
std::optional<Array> totals_of_many(const Array& x, const Array& bins, Index count) {
  Device& device = x.device();
  const DType type = promote(x.type(), DType::integer);
  const Index words = is_floating(type) ? 4 : 1;
  const bool is_roomy = device.info().is_hopper() && words > 1;
  const Index bytes =
      is_roomy ? kHopperTableBytes : std::min(device.info().local_memory, kMostTableBytes);
  const Index table = (bytes - kSpareBytes) / 4;
  const Index threads = is_roomy ? kHopperThreads : device.group_size();
  const Index ranges = ceil_div(count, table / words);
  if (ranges > kMostRanges) return std::nullopt;
  const Index resident = is_roomy ? 1 : 4;
  const Index to_fill = std::max<Index>(1, resident * device.info().compute_units / ranges);
  const Index stretch = std::clamp(ceil_div(x.rows(), to_fill), table, kLongestStretch);
  const Array parts = uninitialised({device, type, x.home()}, count, ceil_div(x.rows(), stretch));
  if (!fit_beside(parts, {&x, &bins})) return std::nullopt;
  const Array greatest = words == 1 ? x : reduce("max", map("abs", {x}, x), Along::all, false);
  const Pin values(x.buffer), bound(greatest.buffer), numbers(bins.buffer), out(parts.buffer);
  Defines defines;
  defines.set("T", type).set("WORDS", words).set("LOCAL_WORDS", table);
  defines.set("THREADS", threads);
  device.launch(device.programs().kernel("total_bins", {{"many_bins.cl"}, defines}),
                {threads, ranges * parts.cols()},
                {out.memory(), values.memory(), x.layout.offset, x.layout.row_stride, Index{0},
                 bound.memory(), numbers.memory(), bins.layout.offset, bins.layout.row_stride,
                 x.rows(), static_cast<cl_int>(stretch), static_cast<cl_int>(count)},
                ranges * ((words == 1 ? 0 : x.bytes()) + bins.bytes()));
  return row_totals(parts);
}

std::optional<Array> sums_of_many(const Array& x, const Array& bins, Index count) {
  if (x.type() != DType::float64 || x.cols() > 1) return std::nullopt;
  std::optional<Array> sums = totals_of_many(x, bins, count);
  const bool are_exact = sums && !std::isnan(only_value(reduce("max", *sums, Along::all, false)));
  return are_exact ? sums : std::nullopt;
}

}  // namespace

std::optional<Array> bin_sizes(const Array& bins, Index count) {
  if (bins.size() > 0 && !are_few(count, DType::integer)) return totals_of_many(bins, bins, count);
  std::int32_t one = 1;
  const Array cell = filled({bins.device(), DType::integer, Home::device}, 1, 1,
                            {&one, DType::integer, Layout::dense(1, 1)});
  return bin_sums({cell.buffer, {bins.rows(), 1, 0, 0}}, bins, count, DType::integer);
}

std::optional<Array> bin_sums(const Array& x, const Array& bins, Index count, DType type) {
  Device& device = x.device();
  const Index local_cells = kLocalBytes / size_of(type);
  if (x.size() == 0 || count < 1) return std::nullopt;
  if (!are_few(count, x.type())) return sums_of_many(x, bins, count);
  const Index lanes = std::min(device.group_size(), next_power_of_two(local_cells / count + 1) / 2);
  const Index run =
      std::clamp(next_power_of_two(x.size() / (lanes * kLoadsOfGroups * device.groups_to_fill())),
                 kShortestRun, kLongestRun);
  const Index stretches = ceil_div(x.rows(), lanes * run);
  const Array parts = uninitialised({device, type, x.home()}, count * x.cols(), stretches);
  if (!fit_beside(parts, {&x, &bins})) return std::nullopt;
  {
    const Pin values(x.buffer);
    const Pin numbers(bins.buffer);
    const Pin out(parts.buffer);
    const Defines defines =
        Defines().set("T", x.type()).set("SUM", type).set("LOCAL_CELLS", local_cells);
    device.launch(device.programs().kernel("sum_bins", {{"bins.cl"}, defines}),
                  {lanes, stretches * x.cols()},
                  {out.memory(), values.memory(), x.layout.offset, x.layout.row_stride,
                   x.layout.col_stride, numbers.memory(), bins.layout.offset,
                   bins.layout.row_stride, x.rows(), x.cols(), run, static_cast<cl_int>(count)},
                  x.buffer->bytes() + bins.bytes());
  }
  return Array{row_totals(parts).buffer, Layout::dense(count, x.cols())};
}

}  // namespace gpumat
