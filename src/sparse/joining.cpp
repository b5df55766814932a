#include "sparse/joining.h"

#include "fuse/reduce.h"
#include "index/positions.h"
#include "index/selection.h"
#include "sparse/structure.h"

namespace gpumat {
namespace {

Array end_to_end(const std::vector<Array>& vectors) {
  return joined(vectors, false, vectors.front().placement());
}

Index entries_in(const std::vector<Csr>& parts) {
  Index entries = 0;
  for (const Csr& part : parts) entries += part.entries();
  check_entries(static_cast<double>(entries));
  return entries;
}

}  // namespace

Csr row_block(const Csr& x, Index first_row, Index rows) {
  const Array starts = part_of(x.starts(), first_row, rows + 1);
  const auto first = static_cast<Index>(only_value(part_of(starts, 0, 1)));
  const Index count = static_cast<Index>(only_value(part_of(starts, rows, 1))) - first;
  return make_csr(apply_op("-", starts, first), part_of(x.columns(), first, count), x.cols(),
                  part_of(x.values, first, count));
}

Csr stacked(const std::vector<Csr>& parts) {
  std::vector<Array> starts;
  std::vector<Array> columns;
  std::vector<Array> values;
  const Array end = sequence(parts.front().device(), entries_in(parts), 1);
  Index before = 0;
  for (const Csr& part : parts) {
    starts.push_back(apply_op("+", part_of(part.starts(), 0, part.rows()), before));
    columns.push_back(part.columns());
    values.push_back(part.values);
    before += part.entries();
  }
  starts.push_back(end);
  return make_csr(end_to_end(starts), end_to_end(columns), parts.front().cols(),
                  end_to_end(values));
}

// Each part's entries go to where the parts before it left off in their row.
Csr side_by_side(const std::vector<Csr>& parts) {
  const Index entries = entries_in(parts);
  const Index rows = parts.front().rows();
  Array starts = parts.front().starts();
  for (std::size_t i = 1; i < parts.size(); i++) starts = apply_op("+", starts, parts[i].starts());
  std::vector<Array> places;
  std::vector<Array> columns;
  std::vector<Array> values;
  Array reached = part_of(starts, 0, rows);
  Index cols = 0;
  for (const Csr& part : parts) {
    const Array shifts = apply_op("-", reached, part_of(part.starts(), 0, rows));
    const Array moves = take(shifts, rows_of_entries(part.starts(), part.entries()));
    places.push_back(apply_op("+", moves, sequence(part.device(), 0, part.entries())));
    columns.push_back(apply_op("+", part.columns(), cols));
    values.push_back(part.values);
    reached = apply_op("+", shifts, part_of(part.starts(), 1, rows));
    cols += part.cols();
  }
  const Array order = end_to_end(places);
  return make_csr(starts, scattered(end_to_end(columns), order, entries), cols,
                  scattered(end_to_end(values), order, entries));
}

}  // namespace gpumat
