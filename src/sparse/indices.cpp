#include "sparse/indices.h"

#include "fuse/expression.h"
#include "fuse/reduce.h"

namespace gpumat {
namespace {

// A sector of memory holds this many rows.
constexpr Index kRowsPerItem = 8;

// Up to this length, counting the smaller keys is faster than merging.
constexpr Index kCountedRun = 32;

HostView integer_view(std::int32_t& value) { return {&value, DType::integer, Layout::dense(1, 1)}; }

Keyed sort_entries(Keyed entries, const ItemArgument& starts, const ItemArgument& rows,
                   Index longest) {
  const Placement where = entries.values.placement();
  const Index count = entries.keys.size();
  for (Index width = kCountedRun; width == kCountedRun || width < 2 * longest; width *= 2) {
    const Keyed next{new_indices(where.device, count), uninitialised(where, count, 1)};
    run_items(width == kCountedRun ? "sort_runs" : "merge_runs", "csr_sort.cl", where, count,
              {starts, rows, entries.keys, entries.values, next.keys, next.values, width});
    entries = next;
  }
  return entries;
}

}  // namespace

void run_items(const char* name, const char* file, const Placement& where, Index count,
               std::initializer_list<ItemArgument> arguments) {
  if (count == 0) return;
  std::vector<Pin> pins;
  std::vector<Argument> plain{count};
  Index bytes = 0;
  for (const ItemArgument& argument : arguments) {
    if (const auto* array = std::get_if<Array>(&argument)) {
      plain.emplace_back(pins.emplace_back(array->buffer).memory());
      bytes += std::min(array->size(), count) * size_of(array->type());
    } else {
      plain.push_back(std::get<Argument>(argument));
    }
  }
  Device& device = where.device;
  const Defines defines = Defines().set("T", where.type).set("THREADS", device.group_size());
  device.launch_per_item(device.programs().kernel(name, {"csr.cl", file}, defines), count, plain,
                         bytes);
}

Placement integers_on(Device& device) { return {device, DType::integer, Home::device}; }

Array new_indices(Device& device, Index count) {
  return uninitialised(integers_on(device), count, 1);
}

Array sequence(Device& device, Index first, Index count) {
  return recycled(Positions{{count, 1, 1, count, first}}, integers_on(device), count, 1);
}

Array apply_op(std::string_view op, const Array& a, const Array& b) {
  return map(find_op(op, 2), {a, b}, integers_on(a.device()), a.size(), 1);
}

Array apply_op(std::string_view op, const Array& a, Index b) {
  auto value = static_cast<std::int32_t>(b);
  return map(find_op(op, 2), {a, Scalar(integer_view(value), DType::integer)},
             integers_on(a.device()), a.size(), 1);
}

Array count_below(const Array& sorted, const Array& queries) {
  Array counts = new_indices(sorted.device(), queries.size());
  run_items("count_below", "csr_index.cl", counts.placement(), counts.size(),
            {sorted, as_int(sorted.size()), queries, counts});
  return counts;
}

Array rows_of_entries(const Array& starts, Index entries) {
  Array rows = new_indices(starts.device(), entries);
  run_items("find_rows", "csr_index.cl", rows.placement(), ceil_div(entries, kRowsPerItem),
            {starts, as_int(starts.size() - 1), as_int(entries), as_int(kRowsPerItem), rows});
  return rows;
}

Array take(const Array& from, const Array& positions) {
  Array taken = uninitialised(from.placement(), positions.size(), 1);
  run_items("take", "csr_index.cl", taken.placement(), taken.size(), {from, positions, taken});
  return taken;
}

Array spread_out(const Array& values, const Array& positions, Index count) {
  std::int32_t zero = 0;
  Array all = filled(values.placement(), count, 1, integer_view(zero));
  const Pin pin(all.buffer);
  all.buffer->write_on_device();
  run_items("put", "csr_index.cl", all.placement(), values.size(), {values, positions, all});
  return all;
}

Array positions_of(const Array& flags) { return apply_op("-", which(flags), 1); }

Keyed sorted(const Keyed& entries) {
  const Argument none = cl_mem{};
  return sort_entries(entries, none, none, entries.keys.size());
}

Keyed sorted_in_rows(const Keyed& entries, const Array& starts, const Array& rows, Index longest) {
  return sort_entries(entries, starts, rows, longest);
}

}  // namespace gpumat
