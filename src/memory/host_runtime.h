#pragma once

// What the memory layer needs from R. The bindings define these functions.

#include <cstdint>
#include <memory>

#include "core/layout.h"

namespace gpumat {

// A vector on R's heap. All host copies live there, so that R's collector can see their size.
class HostMemory {
 public:
  virtual ~HostMemory() = default;

  // Valid until the next call into R.
  virtual void* data() const = 0;
};

std::unique_ptr<HostMemory> allocate_on_host(Index bytes);

enum class Collection : std::uint8_t { minor, full };

// Runs R's collector, and with it finalizers that destroy Buffers.
void collect_garbage(Collection depth);

}  // namespace gpumat
