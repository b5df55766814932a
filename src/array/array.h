#pragma once

#include <memory>

#include "core/host_view.h"
#include "memory/buffer.h"

namespace gpumat {

// What an Array is to be made as.
struct Placement {
  Device& device;
  DType type;
  Home home;
};

// A matrix or vector: a layout over a shared Buffer. Copying one, or taking a view, moves no data.
struct Array {
  std::shared_ptr<Buffer> buffer;
  Layout layout;

  Device& device() const { return buffer->device(); }
  DType type() const { return buffer->type(); }
  Home home() const { return buffer->home(); }
  Placement placement() const { return {device(), type(), home()}; }
  Index rows() const { return layout.rows; }
  Index cols() const { return layout.cols; }
  Index size() const { return layout.size(); }
  Index bytes() const { return size() * size_of(type()); }

  // Whether it is all of its buffer, in the same order.
  bool is_whole() const { return layout.is_dense() && size() == buffer->count(); }

  Array transposed() const { return {buffer, layout.transposed()}; }

  Array block(Index row, Index col, Index height, Index width) const {
    return {buffer, layout.block(row, col, height, width)};
  }

  bool same_view_as(const Array& other) const {
    return buffer == other.buffer && layout == other.layout;
  }
};

// Dense, with undefined values. Its memory is taken when it is first pinned.
Array uninitialised(const Placement& where, Index rows, Index cols);

// Every cell gets the one value of `scalar`.
Array filled(const Placement& where, Index rows, Index cols, const HostView& scalar);

// `data` holds a dense matrix. It is adopted without a copy if the home and type allow.
Array from_host(const Placement& where, std::unique_ptr<HostMemory> data, DType type,
                const Layout& layout);

void to_host(const Array& x, const HostView& to);

}  // namespace gpumat
