#include "fuse/convert.h"

#include "fuse/expression.h"

namespace gpumat {
namespace {

Array copy_through_host(const Array& x, const Placement& where) {
  const Array copy = uninitialised_on_host(where, x.rows(), x.cols());
  to_host(x, copy.on_host());
  return from_host(where, copy.buffer->host_copy(), where.type, copy.layout);
}

// Not left pending: the caller may be converting in order to let go of `x`.
Array dense_copy(const Array& x, const Placement& where, bool may_stream) {
  const bool stays_on_host = x.buffer->host_copy() && where.home == Home::host;
  // Only the kernel reports values that are outside the integer range.
  const bool narrows = where.type == DType::integer && is_floating(x.type());
  if (&where.device != &x.device() || (stays_on_host && !narrows)) {
    return copy_through_host(x, where);
  }
  Array copy = recycled(x, where, x.rows(), x.cols());
  if (!may_stream || !is_streamed(copy)) evaluate(copy);
  if (narrows) where.device.raise_deferred_warnings();
  return copy;
}

}  // namespace

Array converted(const Array& x, const Placement& where) {
  if (&where.device == &x.device() && where.type == x.type() && where.home == x.home()) return x;
  // A transposed view stays one.
  if (x.layout.is_row_major()) return dense_copy(x.transposed(), where, true).transposed();
  return dense_copy(x, where, true);
}

Array reshaped(const Array& x, Index rows, Index cols) {
  if (rows == x.rows() && cols == x.cols()) return x;
  const Array dense = x.layout.is_dense() ? x : recycled(x, x.placement(), x.rows(), x.cols());
  Layout layout = Layout::dense(rows, cols);
  layout.offset = dense.layout.offset;
  return {dense.buffer, layout};
}

Array copied(const Array& x) { return dense_copy(x, x.placement(), false); }

}  // namespace gpumat
