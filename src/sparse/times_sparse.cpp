#include "sparse/times_sparse.h"

#include "fuse/reduce.h"
#include "index/items.h"
#include "index/positions.h"
#include "index/sort.h"
#include "sparse/joining.h"
#include "sparse/structure.h"
#include "sparse/times_dense.h"

namespace gpumat {
namespace {

// A term is sorted between two copies of itself, beside its row, its flag and the cell it may be.
// Half of the room is left for the operands and the result.
constexpr Index kRoomPerTerm = 128;

// More terms at a time are no faster, and delay interrupts.
constexpr Index kMostTerms = Index{1} << 27;

Array term_counts(const Csr& a, const Csr& b) {
  Array counts = new_indices(a.device(), a.entries() + 1);
  run_items("count_terms", "csr_terms.cl", a.values.placement(), counts.size(),
            {a.columns(), b.starts(), counts});
  return counts;
}

double total_of(const Array& counts) {
  return only_value(reduce("wide_integer_sum", counts, Along::all, false));
}

Keyed expanded(const Csr& a, const Csr& b, const Array& firsts, Index count) {
  const Placement where{a.device(), a.type(), Home::device};
  Keyed terms{new_indices(a.device(), count), uninitialised(where, count, 1)};
  run_items("expand_terms", "csr_terms.cl", where, count,
            {rows_of_entries(firsts, count), firsts, a.columns(), a.values, b.starts(), b.columns(),
             b.values, terms.keys, terms.values});
  return terms;
}

Csr product_at_once(const Csr& a, const Csr& b, const Array& counts) {
  const Array firsts = scan("integer_sum", counts);
  const auto count = static_cast<Index>(only_value(part_of(firsts, a.entries(), 1)));
  const Array starts = take(firsts, a.starts());
  const Array lengths = apply_op("-", part_of(starts, 1, a.rows()), part_of(starts, 0, a.rows()));
  const auto longest = static_cast<Index>(only_value(reduce("max", lengths, Along::all, false)));
  const Array rows = rows_of_entries(starts, count);
  const Keyed terms = sorted_in_rows(expanded(a, b, firsts, count), starts, rows, longest);

  const Array flags = new_indices(a.device(), count + 1);
  run_items("flag_cells", "csr_terms.cl", a.values.placement(), count + 1,
            {rows, terms.keys, flags});
  const Array cells = positions_of(flags);
  return make_csr(count_below(cells, starts), take(terms.keys, part_of(cells, 0, cells.size() - 1)),
                  b.cols(), row_sums(make_csr(cells, terms.keys, b.cols(), terms.values)));
}

Csr product_in_blocks(const Csr& a, const Csr& b, Progress& progress) {
  const Allocator& allocator = Allocator::of(a.device());
  const Index most = std::min(
      {kMostTerms, allocator.room() / kRoomPerTerm, allocator.largest_block() / size_of(a.type())});
  if (const Array counts = term_counts(a, b);
      a.rows() == 1 || total_of(counts) <= static_cast<double>(most)) {
    Csr product = product_at_once(a, b, counts);
    progress.step(a.rows());
    return product;
  }
  const Index half = a.rows() / 2;
  const Csr upper = product_in_blocks(row_block(a, 0, half), b, progress);
  return stacked({upper, product_in_blocks(row_block(a, half, a.rows() - half), b, progress)});
}

}  // namespace

Csr product_by_terms(const Csr& a, const Csr& b) {
  if (a.rows() == 0) return make_csr(a.starts(), a.columns(), b.cols(), a.values);
  Progress progress("multiplying", a.rows());
  return product_in_blocks(a, b, progress);
}

}  // namespace gpumat
