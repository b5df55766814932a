#include "index/selection.h"

#include "fuse/expression.h"

namespace gpumat {
namespace {

// No element type is a 64-bit integer, so each offset travels as two 32-bit ones.
Pin uploaded(Device& device, const std::vector<Index>& list) {
  const Array pairs =
      uninitialised({device, DType::integer, Home::device}, 2, static_cast<Index>(list.size()));
  Pin pin(pairs.buffer);
  device.transfers().upload({const_cast<Index*>(list.data()), DType::integer, pairs.layout},
                            pin.memory(), DType::integer);
  return pin;
}

// Launches one of the kernels of select.cl, whose own arguments come first.
void launch(const char* name, Device& device, DType type, const Selection& cells,
            std::vector<Argument> arguments) {
  std::vector<Pin> pins;
  for (const Offsets* axis : {&cells.rows, &cells.cols}) {
    cl_mem list =
        axis->list.empty() ? nullptr : pins.emplace_back(uploaded(device, axis->list)).memory();
    arguments.insert(arguments.end(), {list, axis->start, axis->step});
  }
  arguments.insert(arguments.end(), {cells.rows.count, cells.size()});
  device.launch_per_item(device.programs().kernel(name, {"select.cl"}, Defines().set("T", type)),
                         cells.size(), arguments, 2 * cells.size() * size_of(type));
}

// Spares data that is on the host alone from being uploaded whole.
Array gather_on_host(const Buffer& buffer, const Selection& cells, Home home) {
  const Index width = size_of(buffer.type());
  std::unique_ptr<HostMemory> data = allocate_on_host(cells.size() * width);
  const Scalar na = Scalar::na(buffer.type());
  const auto* from = static_cast<const char*>(buffer.host_data());
  auto* to = static_cast<char*>(data->data());
  for (Index j = 0; j < cells.cols.count; j++) {
    for (Index i = 0; i < cells.rows.count; i++, to += width) {
      const Index row = cells.rows.at(i);
      const Index col = cells.cols.at(j);
      const void* cell = &na.bits;
      if (row >= 0 && col >= 0) cell = from + (row + col) * width;
      std::memcpy(to, cell, width);
    }
  }
  return {
      std::make_shared<Buffer>(buffer.device(), buffer.type(), cells.size(), home, std::move(data)),
      Layout::dense(cells.rows.count, cells.cols.count)};
}

bool is_evenly_spaced(const std::vector<Index>& offsets) {
  for (std::size_t i = 0; i < offsets.size(); i++) {
    if (offsets[i] < 0) return false;
    if (i > 1 && offsets[i] - offsets[i - 1] != offsets[1] - offsets[0]) return false;
  }
  return true;
}

}  // namespace

Offsets Offsets::from(std::vector<Index> offsets) {
  const auto count = static_cast<Index>(offsets.size());
  if (!is_evenly_spaced(offsets)) return {count, 0, 0, std::move(offsets)};
  return {count, count > 0 ? offsets[0] : 0, count > 1 ? offsets[1] - offsets[0] : 0};
}

std::optional<Layout> Selection::as_layout() const {
  for (const Offsets* axis : {&rows, &cols}) {
    if (!axis->list.empty() || (axis->count > 1 && axis->step <= 0)) return std::nullopt;
  }
  return Layout{rows.count, cols.count, std::max<Index>(rows.step, 1),
                std::max<Index>(cols.step, 1), rows.start + cols.start};
}

Array gather(const std::shared_ptr<Buffer>& buffer, const Selection& cells, Home home) {
  Array values =
      uninitialised({buffer->device(), buffer->type(), home}, cells.rows.count, cells.cols.count);
  if (values.size() == 0) return values;
  if (!buffer->is_on_device() && buffer->host_data() != nullptr) {
    return gather_on_host(*buffer, cells, home);
  }
  const Pin from(buffer);
  const Pin to(values.buffer);
  launch("gather", values.device(), values.type(), cells, {from.memory(), to.memory()});
  return values;
}

void scatter(cl_mem memory, const Selection& cells, const Array& values) {
  if (cells.size() == 0) return;
  const Pin from(values.buffer);
  launch("scatter", values.device(), values.type(), cells,
         {memory, from.memory(), values.layout.offset, values.size()});
}

Array dense_values(const Array& values, DType type) {
  if (values.type() == type && values.layout.is_dense()) return values;
  return recycled(values, {values.device(), type, Home::device}, values.rows(), values.cols());
}

Array joined(const std::vector<Array>& parts, bool side_by_side, const Placement& where) {
  Index length = 0;
  for (const Array& part : parts) length += side_by_side ? part.cols() : part.rows();
  Array whole = side_by_side ? uninitialised(where, parts.at(0).rows(), length)
                             : uninitialised(where, length, parts.at(0).cols());
  const Pin pin(whole.buffer);
  Index first = 0;
  for (const Array& part : parts) {
    const Layout place = whole.layout.block(side_by_side ? 0 : first, side_by_side ? first : 0,
                                            part.rows(), part.cols());
    scatter(pin.memory(), Selection::of(place), dense_values(part, where.type));
    first += side_by_side ? part.cols() : part.rows();
  }
  return whole;
}

}  // namespace gpumat
