#include "blas/product.h"
#include "fuse/convert.h"
#include "fuse/expression.h"

namespace gpumat {
namespace {

Array stepped(std::string_view op, std::vector<Term> arguments, const Placement& where,
              const Layout& shape) {
  return map(op, std::move(arguments), where, shape.rows, shape.cols);
}

// A real matrix with each cell's imaginary part below its real one, or else with all the imaginary
// parts to the right of the real ones.
Array parts_of(const Array& z, const Placement& where, bool are_below) {
  if (!is_complex(z.type())) return z;
  const Array cells = reshaped(z, z.size(), 1);
  evaluate(cells);
  Layout twice{z.size(), 2, 1, 0, cells.layout.offset};
  Layout which{z.size(), 2, 0, 1};
  if (are_below) twice = twice.transposed(), which = which.transposed();
  const auto part = [&](std::string_view op) {
    return stepped(op, {Array{cells.buffer, twice}}, where, twice);
  };
  const Array parts = stepped("ifelse", {Positions{which}, part("Im"), part("Re")}, where, twice);
  return reshaped(parts, z.rows() * (are_below ? 2 : 1), z.cols() * (are_below ? 1 : 2));
}

}  // namespace

// Three products would do in place of four, but a small part would then lose its digits.
Array multiply_complex(const Array& a, const Array& b, const Placement& where,
                       std::string_view engine) {
  const Placement real{where.device, part_type(where.type), where.home};
  const Array all = multiply(parts_of(a, real, true), parts_of(b, real, false), real, engine);
  const Layout& four = all.layout;
  const Layout first{a.rows(), b.cols(), four.row_stride * (is_complex(a.type()) ? 2 : 1),
                     four.col_stride, four.offset};
  const auto product = [&](Index of_a, Index of_b) -> Term {
    if ((of_a == 1 && !is_complex(a.type())) || (of_b == 1 && !is_complex(b.type()))) {
      return Scalar::of(0, real.type);
    }
    Layout cells = first;
    cells.offset = four.at(of_a, of_b * b.cols());
    return Array{all.buffer, cells};
  };
  Array result = stepped("complex",
                         {stepped("-", {product(0, 0), product(1, 1)}, real, first),
                          stepped("+", {product(1, 0), product(0, 1)}, real, first)},
                         real, first);
  evaluate(result);
  return result;
}

}  // namespace gpumat
