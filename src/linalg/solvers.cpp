#include "linalg/solvers.h"

#include <numeric>

#include "core/profiler.h"
#include "fuse/expression.h"
#include "index/selection.h"
#include "linalg/cholesky.h"
#include "memory/footprint.h"

namespace gpumat {
namespace {

// A step holds up to three panels, and its products want some room too.
constexpr Index kPanelsAtOnce = 4;

Index bytes_as(const Array& x, const Placement& where) { return x.size() * size_of(where.type); }

// It lasts as long as `x` does.
HostView moved_to_host(const Array& x) {
  x.buffer->move_to_host();
  return x.on_host();
}

class Panels {
 public:
  Panels(const Placement& where, Index rows) : where_(where) {
    const Allocator& allocator = Allocator::of(where.device);
    const Index bytes = std::min(allocator.room() / kPanelsAtOnce, allocator.largest_block());
    width_ = std::max<Index>(1, bytes / (rows * size_of(where.type)));
  }

  void for_each(Index cols, const std::function<void(Index first, Index count)>& step) const {
    Progress progress("solving in panels", cols);
    for (Index first = 0; first < cols; first += width_) {
      const Index count = std::min(width_, cols - first);
      step(first, count);
      progress.step(count);
    }
  }

  Work load(const HostView& cells) const { return Work::uploaded(cells, where_); }

  // Substitution in `b` by the columns of `t`. A lower triangle may have more rows below it, which
  // are then eliminated too.
  void substitute(const HostView& t, Triangle triangle, Diagonal diagonal, const Work& b) const {
    const bool is_lower = triangle == Triangle::lower;
    for (Index done = 0; done < t.layout.cols; done += width_) {
      const Index count = std::min(width_, t.layout.cols - done);
      const Index first = is_lower ? done : t.layout.cols - done - count;
      const Index others = is_lower ? first + count : 0;
      const Index other_count = is_lower ? b.rows() - others : first;
      const Work solved = b.rows_from(first, count);
      solve_triangular(load(t.block({first, first, count, count})), triangle, diagonal, solved);
      if (other_count == 0) continue;
      b.rows_from(others, other_count)
          .subtract_product(load(t.block({others, first, other_count, count})), solved);
    }
  }

 private:
  Placement where_;
  Index width_;
};

// Row i becomes what row rows[i] was, counted from 1.
void permute_rows(const HostView& x, const std::vector<int>& rows) {
  const Index cell_bytes = size_of(x.type);
  std::vector<char> before(x.layout.rows * cell_bytes);
  for (Index j = 0; j < x.layout.cols; j++) {
    char* column = static_cast<char*>(x.data) + x.layout.at(0, j) * cell_bytes;
    std::copy_n(column, before.size(), before.data());
    for (Index i = 0; i < x.layout.rows; i++) {
      std::copy_n(&before[(rows[i] - 1) * cell_bytes], cell_bytes, column + i * cell_bytes);
    }
  }
}

Array cholesky_by_panels(const Array& x, const Placement& where) {
  const Index n = x.rows();
  const HostView a = moved_to_host(x);
  Array factor = uninitialised_on_host(where, n, n);
  const HostView r = factor.on_host();
  std::fill_n(static_cast<char*>(r.data), factor.bytes(), 0);
  const Panels panels(where, n);
  panels.for_each(n, [&](Index first, Index count) {
    const Work panel = panels.load(a.block({0, first, first + count, count}));
    const Work above = panel.rows_from(0, first);
    const Work corner = panel.from(first, 0);
    panels.substitute(r.block({0, 0, first, first}).transposed(), Triangle::lower, Diagonal::stored,
                      above);
    if (first > 0) corner.subtract_product(above.transposed(), above);
    corner.assign(cholesky_factor(corner));
    to_host(panel.array(), r.block({0, first, first + count, count}));
  });
  return factor;
}

Lu lu_by_panels(const Array& x, const Placement& where) {
  const Index n = x.rows();
  Lu lu{uninitialised_on_host(where, n, n), std::vector<int>(n)};
  std::iota(lu.rows.begin(), lu.rows.end(), 1);
  const HostView a = lu.factors.on_host();
  copy_cells_in_parallel(moved_to_host(x), a);
  const Panels panels(where, n);
  panels.for_each(n, [&](Index first, Index count) {
    permute_rows(a.block({0, first, n, count}), lu.rows);
    const Work panel = panels.load(a.block({0, first, n, count}));
    panels.substitute(a.block({0, 0, n, first}), Triangle::lower, Diagonal::ones, panel);
    const Lu rest = factor_lu(panel.from(first, 0).array(), where);
    to_host(panel.rows_from(0, first).array(), a.block({0, first, first, count}));
    to_host(rest.factors, a.block({first, first, n - first, count}));
    permute_rows(a.block({first, 0, n - first, first}), rest.rows);
    permute_rows({&lu.rows[first], DType::integer, Layout::dense(n - first, 1)}, rest.rows);
    lu.sign *= rest.sign;
  });
  return lu;
}

}  // namespace

Array cholesky_of(const Array& x, const Placement& where) {
  const OpScope scope("chol");
  const Index bytes = bytes_as(x, where);
  // The input may leave the device once it has been copied.
  const bool fits =
      Footprint(where.device).add(std::max(bytes, x.buffer->bytes())).add(bytes).fits();
  return fits ? cholesky_factor(Work::copy_of(x, where)).array() : cholesky_by_panels(x, where);
}

Lu lu_of(const Array& x, const Placement& where) {
  const OpScope scope("lu");
  const bool fits = Footprint(where.device).add(*x.buffer).add(bytes_as(x, where)).fits();
  return fits ? factor_lu(x, where) : lu_by_panels(x, where);
}

Array triangular_solution(const Array& t, Triangle triangle, Diagonal diagonal, const Array& b,
                          const Placement& where) {
  const OpScope scope("trsm");
  const auto fits_beside = [&](const Array& other) {
    return Footprint(where.device).add(*other.buffer).add(bytes_as(b, where)).fits();
  };
  if (fits_beside(t) && fits_beside(b)) {
    const Work x = Work::copy_of(b, where);
    solve_triangular(Work::reading(t, where.type), triangle, diagonal, x);
    return x.array();
  }
  const HostView sides = moved_to_host(b);
  const HostView cells = moved_to_host(t);
  Array solution = uninitialised_on_host(where, b.rows(), b.cols());
  const Panels panels(where, b.rows());
  panels.for_each(b.cols(), [&](Index first, Index count) {
    const Region region{0, first, b.rows(), count};
    const Work x = panels.load(sides.block(region));
    panels.substitute(cells, triangle, diagonal, x);
    to_host(x.array(), solution.on_host().block(region));
  });
  return solution;
}

std::vector<double> diagonal_of(const Array& x) {
  const Layout cells = x.layout.diagonal();
  std::vector<double> values(cells.rows);
  const Array diagonal = x.buffer->host_copy() ? Array{x.buffer, cells}
                                               : gather(x.buffer, Selection::of(cells), x.home());
  to_host(diagonal, {values.data(), DType::float64, Layout::dense(cells.rows, 1)});
  return values;
}

}  // namespace gpumat
