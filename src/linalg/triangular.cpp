#include "linalg/triangular.h"

#include "core/profiler.h"
#include "linalg/foresight.h"
#include "linalg/square.h"
#include "memory/footprint.h"

namespace gpumat {
namespace {

// A work-item holds a cell of each, and has fewer registers on Intel's cards.
Index columns_per_group(const Device& device) {
  return device.info().maker == Maker::intel ? 8 : 16;
}

// With this many columns for each compute unit, one work-item for each keeps the device busy.
constexpr Index kLeastAcrossPerUnit = 48;

// From this side on, a copy costs less than reading a transposed triangle.
constexpr Index kLeastCopiedSide = 65;

Work upside_down(const Work& x) {
  const Layout& cells = x.layout();
  return x.with(
      {cells.rows, cells.cols, -cells.row_stride, cells.col_stride, cells.at(cells.rows - 1, 0)});
}

void substitute(const Work& t, Diagonal diagonal, const Work& b) {
  const OpScope scope("trsm");
  const Square square(b.device());
  std::vector<Argument> arguments;
  t.add_to(arguments);
  b.add_to(arguments);
  arguments.insert(arguments.end(),
                   {static_cast<cl_int>(b.rows()), b.cols(), static_cast<cl_int>(diagonal)});
  Device& device = b.device();
  const bool goes_across = b.layout().col_stride == 1 && are_many_sides(device, b.cols());
  cl_kernel kernel = b.kernel(goes_across ? "substitute_across" : "substitute",
                              substitution_program(b.placement(), goes_across));
  const Index groups =
      ceil_div(b.cols(), goes_across ? square.threads() : columns_per_group(device));
  device.launch(kernel, {square.threads(), groups}, arguments, 2 * b.array().bytes());
}

Work by_columns(const Work& t) {
  const bool is_worth_it = t.layout().row_stride != 1 && t.rows() >= kLeastCopiedSide &&
                           Footprint(t.device()).add(t.array().bytes()).fits();
  return is_worth_it ? Work::copy_of(t.array(), t.placement()) : t;
}

}  // namespace

bool are_many_sides(const Device& device, Index count) {
  return count >= kLeastAcrossPerUnit * device.info().compute_units;
}

ProgramSpec substitution_program(const Placement& where, bool goes_across) {
  const Square square(where.device);
  Defines defines = Defines().set("T", where.type).set("COLS", columns_per_group(where.device));
  return {{"strided.cl", "corner.cl", goes_across ? "substitute_across.cl" : "substitute.cl"},
          defines.set("THREADS", square.threads()).set("SPAN", square.span)};
}

void solve_triangular(const Work& t, Triangle triangle, Diagonal diagonal, const Work& b) {
  const Index n = b.rows();
  if (n == 0 || b.cols() == 0) return;
  const Index side = Square(b.device()).threads();
  if (n <= side) {
    const Work leaf = by_columns(t);
    if (triangle == Triangle::lower) return substitute(leaf, diagonal, b);
    // Backwards in both rows and columns, an upper triangle is a lower one.
    return substitute(upside_down(upside_down(leaf).transposed()).transposed(), diagonal,
                      upside_down(b));
  }
  struct Half {
    Index start, size;
  };
  Half first{0, middle(n, side)};
  Half second{first.size, n - first.size};
  if (triangle == Triangle::upper) std::swap(first, second);
  const auto part = [&](Half rows, Half cols) {
    return t.block({rows.start, cols.start, rows.size, cols.size});
  };
  const Work solved = b.rows_from(first.start, first.size);
  const Work rest = b.rows_from(second.start, second.size);
  solve_triangular(part(first, first), triangle, diagonal, solved);
  rest.subtract_product(part(second, first), solved);
  solve_triangular(part(second, second), triangle, diagonal, rest);
}

}  // namespace gpumat
