#include "array/array.h"

namespace gpumat {
namespace {

Array dense_copy_through_host(const Array& x, const Placement& where) {
  const Layout dense = Layout::dense(x.rows(), x.cols());
  std::unique_ptr<HostMemory> data = allocate_on_host(x.size() * size_of(where.type));
  to_host(x, {data->data(), where.type, dense});
  return from_host(where, std::move(data), where.type, dense);
}

Array dense_copy_on_device(const Array& x, const Placement& where) {
  Device& device = where.device;
  Array copy = uninitialised(where, x.rows(), x.cols());
  if (x.size() == 0) return copy;
  const Pin from(x.buffer);
  const Pin to(copy.buffer);
  cl_kernel kernel = device.programs().kernel(
      "convert", {"convert.cl"}, Defines().set("FROM", x.type()).set("TO", where.type));
  const Index groups = std::min(ceil_div(x.size(), device.group_size()), device.groups_to_fill());
  device.launch(kernel, {device.group_size(), groups},
                {from.memory(), x.layout.offset, x.layout.row_stride, x.layout.col_stride,
                 to.memory(), x.rows(), x.size()},
                x.bytes() + copy.bytes());
  return copy;
}

Array dense_copy(const Array& x, const Placement& where) {
  const bool stays_on_host = x.buffer->host_data() != nullptr && where.home == Home::host;
  const bool kernel_converts = where.type == x.type() || is_floating(where.type);
  return &where.device == &x.device() && kernel_converts && !stays_on_host
             ? dense_copy_on_device(x, where)
             : dense_copy_through_host(x, where);
}

}  // namespace

Array uninitialised(const Placement& where, Index rows, Index cols) {
  // In floating point, because the count of bytes may not fit in 64 bits.
  Allocator::of(where.device)
      .check_possible(static_cast<double>(rows) * static_cast<double>(cols) * size_of(where.type));
  return {std::make_shared<Buffer>(where.device, where.type, rows * cols, where.home),
          Layout::dense(rows, cols)};
}

Array filled(const Placement& where, Index rows, Index cols, const HostView& scalar) {
  Array x = uninitialised(where, rows, cols);
  if (x.size() == 0) return x;
  std::uint64_t element = 0;
  copy_cells(scalar, {&element, where.type, scalar.layout});
  where.device.fill(Pin(x.buffer).memory(), &element, where.type, x.size());
  return x;
}

Array from_host(const Placement& where, std::unique_ptr<HostMemory> data, DType type,
                const Layout& layout) {
  if (where.home == Home::device) {
    Array x = uninitialised(where, layout.rows, layout.cols);
    const Pin pin(x.buffer);
    if (x.size() > 0) {
      where.device.transfers().upload({data->data(), type, layout}, pin.memory(), where.type);
    }
    return x;
  }
  if (type != where.type) {
    std::unique_ptr<HostMemory> copy = allocate_on_host(layout.size() * size_of(where.type));
    copy_cells_in_parallel({data->data(), type, layout}, {copy->data(), where.type, layout});
    data = std::move(copy);
  }
  return {std::make_shared<Buffer>(where.device, where.type, layout.size(), std::move(data)),
          layout};
}

void to_host(const Array& x, const HostView& to) {
  if (x.size() == 0) return;
  if (void* data = x.buffer->host_data()) {
    copy_cells_in_parallel({data, x.type(), x.layout}, to);
  } else {
    x.device().transfers().download(Pin(x.buffer).memory(), x.type(), x.layout, to);
  }
}

Array converted(const Array& x, const Placement& where) {
  if (&where.device == &x.device() && where.type == x.type() && where.home == x.home()) return x;
  // A transposed view stays one.
  if (x.layout.is_row_major()) return dense_copy(x.transposed(), where).transposed();
  return dense_copy(x, where);
}

Array reshaped(const Array& x, Index rows, Index cols) {
  if (rows == x.rows() && cols == x.cols()) return x;
  const Array dense = x.layout.is_dense() ? x : dense_copy(x, {x.device(), x.type(), x.home()});
  Layout layout = Layout::dense(rows, cols);
  layout.offset = dense.layout.offset;
  return {dense.buffer, layout};
}

}  // namespace gpumat
