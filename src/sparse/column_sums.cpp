#include "sparse/column_sums.h"

#include "fuse/expression.h"
#include "fuse/reduce.h"
#include "index/items.h"
#include "sparse/structure.h"
#include "sparse/times_dense.h"

namespace gpumat {
namespace {

// A row takes a work-group as long as so many entries do. Shorter ones are better sorted.
constexpr Index kRowCost = 32;

// Each part has at least so many entries for each of its sums.
constexpr Index kLeastEntriesPerSum = 2;

// The sums of all the parts should stay in the device's cache.
constexpr Index kMostPartsPerUnit = 4, kCacheBytesPerUnit = Index{256} << 10;

// Longer sums in turn would lose digits, and their launch could not be sliced finely.
constexpr Index kMostRowsPerPart = 4096;

// 0 if the transpose is the better way.
Index count_parts(const Csr& x) {
  const DeviceInfo& device = x.device().info();
  if (!device.has_double || x.entries() < kRowCost * std::max<Index>(x.rows(), 1)) return 0;
  const Index cached = kCacheBytesPerUnit / (x.cols() * size_of(DType::float64));
  const Index wanted =
      std::max(device.compute_units * std::clamp<Index>(cached, 1, kMostPartsPerUnit),
               ceil_div(x.rows(), kMostRowsPerPart));
  const Index affordable = x.entries() / (kLeastEntriesPerSum * x.cols());
  return affordable * kMostRowsPerPart < x.rows() ? 0 : std::min(wanted, affordable);
}

}  // namespace

Array column_sums(const Csr& x, DType type) {
  const Index count = count_parts(x);
  if (count == 0) return row_sums(in_type(transposed(x), type));
  Device& device = x.device();
  const Work parts({device, DType::float64, Home::device}, x.cols(), count);
  {
    const Pin starts(x.starts().buffer), columns(x.columns().buffer), values(x.values.buffer);
    const Index threads = device.group_size();
    const Defines defines =
        Defines().set("T", x.type()).set("THREADS", threads).set("ROW_COST", kRowCost);
    device.launch(device.programs().kernel("sum_columns", {{"csr_column_sums.cl"}, defines}),
                  {threads, count, 1,
                   device.seconds_at_worst(static_cast<double>(x.entries()), DType::float64)},
                  {parts.memory(), count, starts.memory(), columns.memory(), values.memory(),
                   as_int(x.rows()), as_int(x.cols())},
                  x.columns().bytes() + x.values.bytes());
  }
  const Array sums = reduce("sum", parts.array(), Along::rows, false);
  return recycled(sums, {device, type, Home::device}, x.cols(), 1);
}

}  // namespace gpumat
