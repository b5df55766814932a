#include "index/sort.h"

#include "index/items.h"
#include "index/positions.h"

namespace gpumat {
namespace {

// Up to this length, counting the smaller keys is faster than merging.
constexpr Index kCountedRun = 32;

Keyed sort_entries(Keyed entries, const ItemArgument& starts, const ItemArgument& rows,
                   Index longest) {
  const Placement where = entries.values.placement();
  const Index count = entries.keys.size();
  for (Index width = kCountedRun; width == kCountedRun || width < 2 * longest; width *= 2) {
    const Keyed next{new_indices(where.device, count), uninitialised(where, count, 1)};
    run_items(width == kCountedRun ? "sort_runs" : "merge_runs", "sort.cl", where, count,
              {starts, rows, entries.keys, entries.values, next.keys, next.values, width});
    entries = next;
  }
  return entries;
}

}  // namespace

Keyed sorted(const Keyed& entries) {
  const Argument none = cl_mem{};
  return sort_entries(entries, none, none, entries.keys.size());
}

Keyed sorted_in_rows(const Keyed& entries, const Array& starts, const Array& rows, Index longest) {
  return sort_entries(entries, starts, rows, longest);
}

}  // namespace gpumat
