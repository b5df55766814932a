#pragma once

// Where the cells of a streamed matrix are kept.

#include <functional>
#include <memory>

#include "memory/host_runtime.h"

namespace gpumat {

class Bytes {
 public:
  // Threads call it at once.
  using Reader = std::function<void(Index at, char* to, Index count)>;

  virtual ~Bytes() = default;

  virtual Reader reader() const = 0;

  // Throws FileError if they are not what they were.
  virtual void check() const {}
};

std::shared_ptr<Bytes> bytes_in_memory(std::shared_ptr<HostMemory> memory);

}  // namespace gpumat
