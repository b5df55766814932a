#include "index/selection.h"

#include "fuse/expression.h"
#include "memory/footprint.h"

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
    cl_mem picks = axis->picks ? pins.emplace_back(axis->picks->buffer).memory() : nullptr;
    arguments.insert(arguments.end(), {list, picks, axis->start, axis->step});
  }
  arguments.insert(arguments.end(), {cells.rows.count, cells.size()});
  device.launch_per_item(device.programs().kernel(name, selection_program(type)), cells.size(),
                         arguments, 2 * cells.size() * size_of(type));
}

// Calls visit(offset) for each cell in R's order. The offset is negative for an NA subscript.
template <class Visit>
void for_each_cell(const Selection& cells, const Visit& visit) {
  for (Index j = 0; j < cells.cols.count; j++) {
    for (Index i = 0; i < cells.rows.count; i++) {
      const Index row = cells.rows.at(i);
      const Index col = cells.cols.at(j);
      visit(row < 0 || col < 0 ? -1 : row + col);
    }
  }
}

Array gather_on_host(const std::shared_ptr<Buffer>& buffer, const Selection& cells, Home home) {
  const DType type = buffer->type();
  Array values =
      uninitialised_on_host({buffer->device(), type, home}, cells.rows.count, cells.cols.count);
  if (const std::optional<Layout> layout = cells.as_layout()) {
    to_host({buffer, *layout}, values.on_host());
    return values;
  }
  const Index width = size_of(type);
  const Scalar na = Scalar::na(type);
  const auto* from = static_cast<const char*>(buffer->host_copy()->data());
  auto* to = static_cast<char*>(values.on_host().data);
  for_each_cell(cells, [&](Index offset) {
    std::memcpy(to, offset < 0 ? static_cast<const void*>(&na.bits) : from + offset * width, width);
    to += width;
  });
  return values;
}

void scatter_on_host(Buffer& buffer, const Selection& cells, const Array& values) {
  auto* to = static_cast<char*>(buffer.write_on_host());
  const std::optional<Layout> layout = cells.as_layout();
  if (layout && layout->rows == values.rows() && layout->cols == values.cols()) {
    return to_host(values, {to, buffer.type(), *layout});
  }
  const Array source = dense_on_host(values);
  const Index width = size_of(buffer.type());
  const auto* from = static_cast<const char*>(source.on_host().data) + source.layout.offset * width;
  Index cell = 0;
  for_each_cell(cells, [&](Index offset) {
    if (offset >= 0) std::memcpy(to + offset * width, from + cell * width, width);
    if (++cell == source.size()) cell = 0;
  });
}

bool is_evenly_spaced(const std::vector<Index>& offsets) {
  for (std::size_t i = 0; i < offsets.size(); i++) {
    if (offsets[i] < 0) return false;
    if (i > 1 && offsets[i] - offsets[i - 1] != offsets[1] - offsets[0]) return false;
  }
  return true;
}

Offsets nested(const Offsets& inner, const Offsets& outer) {
  if (inner.list.empty() && outer.list.empty()) {
    const Index count = inner.count * outer.count;
    const Index start = inner.start + outer.start;
    if (inner.count == 1) return {count, start, outer.step};
    if (outer.count == 1 || outer.step == inner.count * inner.step)
      return {count, start, inner.step};
  }
  std::vector<Index> offsets;
  for_each_cell({inner, outer}, [&](Index offset) { offsets.push_back(offset); });
  return Offsets::from(std::move(offsets));
}

}  // namespace

// The axes are parted where that leaves the two lists shortest.
Selection Selection::of(const std::vector<Offsets>& axes) {
  Selection cells;
  auto first = axes.begin();
  for (auto last = axes.end(); first != last;) {
    if (cells.rows.count * first->count <= cells.cols.count * (last - 1)->count) {
      cells.rows = nested(cells.rows, *first++);
    } else {
      cells.cols = nested(*--last, cells.cols);
    }
  }
  return cells;
}

Offsets Offsets::from(std::vector<Index> offsets) {
  const auto count = static_cast<Index>(offsets.size());
  if (!is_evenly_spaced(offsets)) return {count, 0, 0, std::move(offsets)};
  return {count, count > 0 ? offsets[0] : 0, count > 1 ? offsets[1] - offsets[0] : 0};
}

Offsets Offsets::listed() const {
  if (!picks) return *this;
  std::vector<std::int32_t> numbers(count);
  to_host(*picks, {numbers.data(), DType::integer, picks->layout});
  std::vector<Index> offsets(count);
  std::transform(numbers.begin(), numbers.end(), offsets.begin(),
                 [&](Index number) { return number < 1 ? -1 : start + (number - 1) * step; });
  return from(std::move(offsets));
}

std::optional<Layout> Selection::as_layout() const {
  for (const Offsets* axis : {&rows, &cols}) {
    if (!axis->list.empty() || axis->picks || (axis->count > 1 && axis->step <= 0))
      return std::nullopt;
  }
  return Layout{rows.count, cols.count, std::max<Index>(rows.step, 1),
                std::max<Index>(cols.step, 1), rows.start + cols.start};
}

bool fits_on_device(const Buffer& buffer, const Selection& cells, Index other_bytes) {
  Footprint footprint(buffer.device());
  for (const Offsets* axis : {&cells.rows, &cells.cols}) {
    footprint.add(static_cast<Index>(axis->list.size() * sizeof(Index)));
    if (axis->picks) footprint.add(*axis->picks->buffer);
  }
  return footprint.add(buffer).add(other_bytes).fits();
}

Array gather(const std::shared_ptr<Buffer>& buffer, const Selection& cells, Home home) {
  if (cells.size() == 0) {
    return {std::make_shared<Buffer>(buffer->device(), buffer->type(), 0, home),
            Layout::dense(cells.rows.count, cells.cols.count)};
  }
  Allocator::of(buffer->device())
      .check_possible(cells.rows.count, cells.cols.count, buffer->type());
  buffer->evaluate();
  if (!fits_on_device(*buffer, cells, cells.size() * size_of(buffer->type())))
    buffer->move_to_host();
  // Data that is on the host alone is spared being uploaded whole.
  if (buffer->is_served_by_host()) {
    return gather_on_host(buffer, {cells.rows.listed(), cells.cols.listed()}, home);
  }
  const Pin from(buffer);
  Array values =
      uninitialised({buffer->device(), buffer->type(), home}, cells.rows.count, cells.cols.count);
  const Pin to(values.buffer);
  launch("gather", values.device(), values.type(), cells, {from.memory(), to.memory()});
  return values;
}

void scatter(const std::shared_ptr<Buffer>& buffer, const Selection& cells, const Array& values) {
  if (cells.size() == 0) return;
  evaluate(values);
  if (!buffer->device().works() || !fits_on_device(*buffer, cells, values.buffer->bytes())) {
    return scatter_on_host(*buffer, {cells.rows.listed(), cells.cols.listed()}, values);
  }
  const Pin to(buffer);
  const Pin from(values.buffer);
  buffer->write_on_device();
  launch("scatter", values.device(), values.type(), cells,
         {to.memory(), from.memory(), values.layout.offset, values.size()});
}

Array dense_values(const Array& values, DType type) {
  if (values.type() == type && values.layout.is_dense()) return values;
  return widened(values, {values.device(), type, Home::device});
}

Array joined(const std::vector<Array>& parts, bool side_by_side, const Placement& where) {
  Index length = 0;
  for (const Array& part : parts) length += side_by_side ? part.cols() : part.rows();
  Array whole = side_by_side ? uninitialised(where, parts.at(0).rows(), length)
                             : uninitialised(where, length, parts.at(0).cols());
  Index first = 0;
  for (const Array& part : parts) {
    const Region place{side_by_side ? 0 : first, side_by_side ? first : 0, part.rows(),
                       part.cols()};
    scatter(whole.buffer, Selection::of(whole.layout.block(place)), dense_values(part, where.type));
    first += side_by_side ? part.cols() : part.rows();
  }
  return whole;
}

ProgramSpec selection_program(DType type) { return {{"select.cl"}, Defines().set("T", type)}; }

}  // namespace gpumat
