#include "array/array.h"

#include "core/profiler.h"

namespace gpumat {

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
    const PhaseTimer timer(Phase::convert, layout.size() * size_of(where.type));
    std::unique_ptr<HostMemory> copy = allocate_on_host(layout.size() * size_of(where.type));
    copy_cells_in_parallel({data->data(), type, layout}, {copy->data(), where.type, layout});
    data = std::move(copy);
  }
  return {std::make_shared<Buffer>(where.device, where.type, layout.size(), where.home,
                                   std::move(data)),
          layout};
}

void to_host(const Array& x, const HostView& to) {
  if (x.size() == 0) return;
  if (void* data = x.buffer->host_data()) {
    copy_cells_in_parallel({data, x.type(), x.layout}, to);
  } else {
    x.device().transfers().download(Pin(x.buffer).memory(), x.type(), x.layout, to);
    x.device().warn_of_cautions();
  }
}

}  // namespace gpumat
