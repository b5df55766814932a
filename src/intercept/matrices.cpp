#include "intercept/matrices.h"

#include "core/error.h"
#include "core/parallel.h"
#include "device/system.h"
#include "fuse/expression.h"
#include "fuse/reduce.h"

namespace gpumat::intercept {
namespace {

class Callers final : public HostMemory {
 public:
  explicit Callers(void* data) : data_(data) {}
  void* data() const override { return data_; }
  bool is_borrowed() const override { return true; }

 private:
  void* data_;
};

Array times(double factor, const Array& x) {
  return factor == 1 ? x : map("*", {Scalar::of(factor, x.type()), x}, x);
}

}  // namespace

Array operand(const HostView& cells, const Placement& where) {
  const Layout dense = Layout::dense(cells.layout.rows, cells.layout.cols);
  if (cells.layout.is_dense()) {
    return adopted(where, std::make_shared<Callers>(cells.data), cells.type, dense);
  }
  Array copy = uninitialised_on_host(where, dense.rows, dense.cols);
  copy_cells_in_parallel(cells, copy.on_host());
  return copy;
}

Array finite(const Array& x) {
  evaluate(x);
  if (!is_finite(x)) throw Declined{"not finite"};
  return x;
}

Array only(Triangle triangle, const Array& x, bool with_diagonal) {
  const std::string op = text(triangle == Triangle::upper ? "<" : ">", with_diagonal ? "=" : "");
  return map("ifelse", {row_against_column(op, x), x, Scalar::of(0, x.type())}, x);
}

Array mirrored(const Array& upper) {
  return map("ifelse", {row_against_column("<=", upper), upper, upper.transposed()}, upper);
}

Array identity(Index side, const Placement& where) {
  Array ones = widened(row_against_column("==", uninitialised(where, side, side)), where);
  evaluate(ones);
  return ones;
}

Array blended(double alpha, const Array& x, double beta, const HostView& old) {
  if (beta == 0) return times(alpha, x);
  return map("+", {times(alpha, x), times(beta, operand(old, x.placement()))}, x);
}

Commit staged(const Array& x, const HostView& place, std::optional<Triangle> triangle) {
  return [copy = dense_on_host(x), place, triangle] {
    const HostView cells = copy.on_host();
    if (!triangle) return copy_cells_in_parallel(cells, place);
    share_out(copy.cols(), [&](Index col) {
      const Region part = triangle == Triangle::upper ? Region{0, col, col + 1, 1}
                                                      : Region{col, col, copy.rows() - col, 1};
      copy_cells(cells.block(part), place.block(part));
    });
  };
}

Commit delivered(const Array& x, const HostView& place) {
  if (place.layout.is_dense()) system::advise_large_pages(place.data, x.bytes());
  to_host(x, place);
  return [] {};
}

Commit succeeding(std::vector<Commit> commits, int* info, int value) {
  return [commits = std::move(commits), info, value] {
    for (const Commit& commit : commits) commit();
    *info = value;
  };
}

}  // namespace gpumat::intercept
