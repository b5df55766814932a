#include "index/bins.h"

#include "array/streaming.h"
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

}  // namespace

std::optional<Array> bin_sizes(const Array& bins, Index count) {
  std::int32_t one = 1;
  const Array cell = filled({bins.device(), DType::integer, Home::device}, 1, 1,
                            {&one, DType::integer, Layout::dense(1, 1)});
  return bin_sums({cell.buffer, {bins.rows(), 1, 0, 0}}, bins, count, DType::integer);
}

std::optional<Array> bin_sums(const Array& x, const Array& bins, Index count, DType type) {
  Device& device = x.device();
  const Index local_cells = kLocalBytes / size_of(type);
  if (x.size() == 0 || count < 1 || count * kLeastLanes * size_of(x.type()) > kLocalBytes)
    return std::nullopt;
  const Index lanes = std::min(device.group_size(), next_power_of_two(local_cells / count + 1) / 2);
  const Index run =
      std::clamp(next_power_of_two(x.size() / (lanes * kLoadsOfGroups * device.groups_to_fill())),
                 kShortestRun, kLongestRun);
  const Index stretches = ceil_div(x.rows(), lanes * run);
  const Array parts = uninitialised({device, type, x.home()}, count * x.cols(), stretches);
  Footprint footprint(device);
  for (const Array* operand : {&x, &bins}) {
    evaluate_unless_streamed(*operand);
    footprint.add(*operand->buffer);
  }
  if (!footprint.add(parts.bytes()).fits()) return std::nullopt;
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
  const char* reducer = is_floating(x.type()) ? "sum" : "integer_sum";
  const Array totals = stretches == 1 ? parts : reduce(reducer, parts, Along::rows, false);
  return Array{totals.buffer, Layout::dense(count, x.cols())};
}

}  // namespace gpumat
