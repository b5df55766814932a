#include "index/positions.h"

#include "fuse/expression.h"
#include "fuse/reduce.h"
#include "index/items.h"

namespace gpumat {
namespace {

HostView integer_view(std::int32_t& value) { return {&value, DType::integer, Layout::dense(1, 1)}; }

}  // namespace

Placement integers_on(Device& device) { return {device, DType::integer, Home::device}; }

Array new_indices(Device& device, Index count) {
  return uninitialised(integers_on(device), count, 1);
}

Array sequence(Device& device, Index first, Index count) {
  return recycled(Positions{{count, 1, 1, count, first}}, integers_on(device), count, 1);
}

Array apply_op(std::string_view op, const Array& a, const Array& b) {
  return map(op, {a, b}, integers_on(a.device()), a.size(), 1);
}

Array apply_op(std::string_view op, const Array& a, Index b) {
  return map(op, {a, Scalar::of(static_cast<std::int32_t>(b))}, integers_on(a.device()), a.size(),
             1);
}

Array count_below(const Array& sorted, const Array& queries) {
  Array counts = new_indices(sorted.device(), queries.size());
  run_items("count_below", "positions.cl", counts.placement(), counts.size(),
            {sorted, as_int(sorted.size()), queries, counts});
  return counts;
}

Array take(const Array& from, const Array& positions) {
  Array taken = uninitialised(from.placement(), positions.size(), 1);
  run_items("take", "positions.cl", taken.placement(), taken.size(), {from, positions, taken});
  return taken;
}

Array scattered(const Array& values, const Array& positions, Index count) {
  std::int32_t zero = 0;
  Array all = filled(values.placement(), count, 1, integer_view(zero));
  const Pin pin(all.buffer);
  all.buffer->write_on_device();
  run_items("put", "positions.cl", all.placement(), values.size(), {values, positions, all});
  return all;
}

Array positions_of(const Array& flags) { return apply_op("-", which(flags), 1); }

}  // namespace gpumat
