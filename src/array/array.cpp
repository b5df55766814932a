#include "array/array.h"

#include "array/streaming.h"
#include "core/profiler.h"
#include "memory/footprint.h"

namespace gpumat {
namespace {

Array new_array(const Placement& where, Index rows, Index cols) {
  Allocator::of(where.device).check_possible(rows, cols, where.type);
  return {std::make_shared<Buffer>(where.device, where.type, rows * cols, where.home),
          Layout::dense(rows, cols)};
}

}  // namespace

Array uninitialised(const Placement& where, Index rows, Index cols) {
  where.device.check_works();
  return new_array(where, rows, cols);
}

Array uninitialised_on_host(const Placement& where, Index rows, Index cols) {
  Array x = new_array(where, rows, cols);
  x.buffer->write_on_host();
  return x;
}

bool fits_alone(const Array& x) { return Footprint(x.device()).add(*x.buffer).fits(); }

Array filled(const Placement& where, Index rows, Index cols, const HostView& scalar) {
  Array x = uninitialised(where, rows, cols);
  if (x.size() == 0) return x;
  AnyCell element{};
  copy_cells(scalar, {&element, where.type, scalar.layout});
  if (fits_alone(x)) {
    where.device.fill(Pin(x.buffer).memory(), &element, where.type, x.size());
  } else {
    copy_cells_in_parallel({&element, where.type, {rows, cols, 0, 0}},
                           {x.buffer->write_on_host(), where.type, x.layout});
  }
  return x;
}

Array adopted(const Placement& where, std::shared_ptr<HostMemory> data, DType type,
              const Layout& layout) {
  if (type == where.type) {
    return {
        std::make_shared<Buffer>(where.device, type, layout.size(), where.home, std::move(data)),
        layout};
  }
  Array x = uninitialised_on_host(where, layout.rows, layout.cols);
  const PhaseTimer timer(Phase::convert, x.bytes());
  copy_cells_in_parallel({data->data(), type, layout}, x.on_host());
  return x;
}

Array from_host(const Placement& where, std::shared_ptr<HostMemory> data, DType type,
                const Layout& layout) {
  Array x = uninitialised(where, layout.rows, layout.cols);
  if (where.home == Home::host || !fits_alone(x)) {
    return adopted(where, std::move(data), type, layout);
  }
  const Pin pin(x.buffer);
  if (x.size() > 0) {
    where.device.transfers().upload({data->data(), type, layout}, pin.memory(), where.type);
  }
  return x;
}

void to_host(const Array& x, const HostView& to) {
  if (x.size() == 0) return;
  evaluate_unless_streamed(x);
  if (x.buffer->recipe() != nullptr) {
    stream_to_host(x, to);
  } else if (x.buffer->host_copy()) {
    copy_cells_in_parallel(x.on_host(), to);
  } else {
    x.device().transfers().download(Pin(x.buffer).memory(), x.type(), x.layout, to);
  }
  if (x.device().works()) x.device().raise_deferred_warnings();
}

double only_value(const Array& x) {
  double value = 0;
  to_host(x, {&value, DType::float64, Layout::dense(1, 1)});
  return value;
}

Array dense_on_host(const Array& x) {
  evaluate_unless_streamed(x);
  if (x.buffer->host_copy() && x.layout.is_dense()) return x;
  Array copy = uninitialised_on_host({x.device(), x.type(), Home::host}, x.rows(), x.cols());
  to_host(x, copy.on_host());
  return copy;
}

}  // namespace gpumat
