#include "sparse/structure.h"

#include "core/error.h"
#include "fuse/convert.h"
#include "fuse/expression.h"
#include "fuse/reduce.h"
#include "index/items.h"
#include "index/positions.h"
#include "index/selection.h"
#include "index/sort.h"

namespace gpumat {
namespace {

// A sector of memory holds this many rows.
constexpr Index kRowsPerItem = 8;

Array rows_of(const Csr& x) { return rows_of_entries(x.starts(), x.entries()); }

// The starts of `count` rows, from the sorted row of each entry.
Array starts_from(const Array& rows, Index count) {
  return count_below(rows, sequence(rows.device(), 0, count + 1));
}

Array nonzero_positions(const Array& x) {
  return positions_of(map("is_not_zero", {x}, x.placement(), x.size(), 1));
}

Csr keeping(const Csr& x, const Array& entries) {
  if (entries.size() == x.entries()) return x;
  return make_csr(count_below(entries, x.starts()), take(x.columns(), entries), x.cols(),
                  take(x.values, entries));
}

void move_cells(const Csr& x, const Array& values, const Array& dense, bool to_dense) {
  const Layout& cells = dense.layout;
  // Numbers that a vector does not depend on are neither made nor brought to the device.
  const Array rows = cells.rows == 1 ? x.columns() : rows_of(x);
  run_items("move_cells", "csr_index.cl", values.placement(), x.entries(),
            {rows, cells.cols == 1 ? rows : x.columns(), values, dense, cells.offset,
             cells.rows == 1 ? Index{0} : cells.row_stride,
             cells.cols == 1 ? Index{0} : cells.col_stride, cl_int{to_dense}});
}

// The entries of one matrix, as another has them.
struct Found {
  Array before, lacked;

  Found(const Csr& x, const Csr& other)
      : before(new_indices(x.device(), x.entries())), lacked(new_indices(x.device(), x.entries())) {
    run_items("find_entries", "csr_index.cl", before.placement(), x.entries(),
              {rows_of(x), x.columns(), other.starts(), other.columns(), before, lacked});
  }
};

}  // namespace

Array rows_of_entries(const Array& starts, Index entries) {
  Array rows = new_indices(starts.device(), entries);
  run_items("find_rows", "csr_index.cl", rows.placement(), ceil_div(entries, kRowsPerItem),
            {starts, as_int(starts.size() - 1), as_int(entries), as_int(kRowsPerItem), rows});
  return rows;
}

Csr transposed(const Csr& x) {
  const OpScope scope("transpose", "sparse");
  std::optional<Pattern::Transpose>& known = x.pattern->transpose;
  if (!known) {
    const auto [columns, order] = sorted({x.columns(), sequence(x.device(), 0, x.entries())});
    const Pattern pattern{starts_from(columns, x.cols()), take(rows_of(x), order), x.rows()};
    known = {std::make_shared<Pattern>(pattern), order};
  }
  if (known->last_source.lock() != x.values.buffer) {
    known->last_values = take(x.values, known->order);
    known->last_source = x.values.buffer;
  }
  return {known->pattern, known->last_values};
}

Csr without_zeros(const Csr& x) {
  const OpScope scope("drop zeros", "sparse");
  return keeping(x, nonzero_positions(x.values));
}

// An entry's place in the union is the number of a's entries before it, and of those only b has.
std::pair<Csr, Csr> on_united_pattern(const Csr& a, const Csr& b) {
  if (a.pattern == b.pattern) return {a, b};
  const OpScope scope("unite", "sparse");
  Device& device = a.device();
  const Found a_in_b(a, b);
  const Found b_in_a(b, a);
  const Array only_b = positions_of(b_in_a.lacked);
  const Index entries = a.entries() + only_b.size();
  check_entries(static_cast<double>(entries));
  const auto place = [&](const Array& in_a, const Array& in_b) {
    return apply_op("+", in_a, count_below(only_b, in_b));
  };
  const Array a_places = place(sequence(device, 0, a.entries()), a_in_b.before);
  const Array b_places = place(b_in_a.before, sequence(device, 0, b.entries()));
  const Array columns = apply_op("pmax", scattered(a.columns(), a_places, entries),
                                 scattered(b.columns(), b_places, entries));
  Csr first = make_csr(place(a.starts(), b.starts()), columns, a.cols(),
                       scattered(a.values, a_places, entries));
  return {first, with_values(first.pattern, scattered(b.values, b_places, entries))};
}

std::pair<Csr, Csr> on_shared_pattern(const Csr& a, const Csr& b) {
  if (a.pattern == b.pattern) return {a, b};
  const OpScope scope("intersect", "sparse");
  const Found a_in_b(a, b);
  const Array shared = positions_of(apply_op("==", a_in_b.lacked, 0));
  Csr first = keeping(a, shared);
  return {first, with_values(first.pattern, take(b.values, take(a_in_b.before, shared)))};
}

Array cells_under(const Csr& x, const Array& dense) {
  const OpScope scope("cells", "sparse");
  Array values = uninitialised({x.device(), dense.type(), Home::device}, x.entries(), 1);
  move_cells(x, values, dense, false);
  return values;
}

Array cells_at(const Csr& x, const Array& rows, const Array& columns) {
  const OpScope scope("cells", "sparse");
  Array cells = uninitialised({x.device(), x.type(), Home::device}, rows.size(), 1);
  run_items("read_cells", "csr_index.cl", cells.placement(), cells.size(),
            {rows, columns, x.starts(), x.columns(), x.values, cells});
  return cells;
}

Array to_dense(const Csr& x) {
  const OpScope scope("to dense", "sparse");
  Array dense = uninitialised({x.device(), x.type(), Home::device}, x.rows(), x.cols());
  const Pin pin(dense.buffer);
  const std::uint64_t zero = 0;
  if (dense.size() > 0) x.device().fill(pin.memory(), &zero, x.type(), dense.size());
  move_cells(x, x.values, dense, true);
  return dense;
}

Csr to_sparse(const Array& dense) {
  const OpScope scope("to sparse", "sparse");
  if (dense.size() > kMostEntries) throw MemoryError("Its cells cannot be counted on the device.");
  const Placement where{dense.device(), dense.type(), Home::device};
  const Array by_row =
      reshaped(recycled(dense.transposed(), where, dense.cols(), dense.rows()), dense.size(), 1);
  const Array cells = nonzero_positions(by_row);
  return make_csr(starts_from(apply_op("%/%", cells, dense.cols()), dense.rows()),
                  apply_op("%%", cells, dense.cols()), dense.cols(), take(by_row, cells));
}

}  // namespace gpumat
