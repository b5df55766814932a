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

  // Only if the host has a copy.
  HostView on_host() const { return {buffer->host_copy()->data(), type(), layout}; }

  Array transposed() const { return {buffer, layout.transposed()}; }
  Array block(const Region& part) const { return {buffer, layout.block(part)}; }

  bool same_view_as(const Array& other) const {
    return buffer == other.buffer && layout == other.layout;
  }
};

// Dense, with undefined values. Its memory is taken when it is first pinned.
Array uninitialised(const Placement& where, Index rows, Index cols);

// The same on the host, for an operation to fill there.
Array uninitialised_on_host(const Placement& where, Index rows, Index cols);

// Whether the device has room for all of its buffer, once everything else gives way.
bool fits_alone(const Array& x);

// Every cell gets the one value of `scalar`.
Array filled(const Placement& where, Index rows, Index cols, const HostView& scalar);

// `data` holds a dense matrix. It stays on the host until it is used, without a copy if it has the
// right type.
Array adopted(const Placement& where, std::shared_ptr<HostMemory> data, DType type,
              const Layout& layout);

// The same, but uploaded at once if its home is the device and it fits there.
Array from_host(const Placement& where, std::shared_ptr<HostMemory> data, DType type,
                const Layout& layout);

void to_host(const Array& x, const HostView& to);

// The value of an Array that has one.
double only_value(const Array& x);

// The cells in R's order in the host's memory: `x` itself if they are there already.
Array dense_on_host(const Array& x);

}  // namespace gpumat
