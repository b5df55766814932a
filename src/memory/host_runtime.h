#pragma once

// What the lower layers need from R. The bindings define it.

#include <cstdint>
#include <memory>

#include "core/layout.h"
#include "core/profiler.h"
#include "core/progress.h"

namespace gpumat {

class Device;

// A vector on R's heap. All host copies live there, so that R's collector can see their size.
class HostMemory {
 public:
  virtual ~HostMemory() = default;

  // Valid until the next call into R.
  virtual void* data() const = 0;

  // Whether R code can see the vector too, so that it must never change.
  virtual bool is_borrowed() const = 0;
};

std::shared_ptr<HostMemory> allocate_on_host(Index bytes);

enum class Collection : std::uint8_t { minor, full };

// Runs R's collector, and with it finalizers that destroy Buffers.
void collect_garbage(Collection depth);

// Drops the copies on that device that are kept only in case they are needed again.
void forget_copies(const Device& device);

// Whether the running code has a handler that a warning would reach.
bool is_warning_awaited();

}  // namespace gpumat
