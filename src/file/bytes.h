#pragma once

// Where the cells of a streamed matrix are kept.

#include <functional>
#include <memory>
#include <string>

#include "device/system_files.h"
#include "memory/host_runtime.h"

namespace gpumat {

class Bytes {
 public:
  // Threads call it at once.
  using Reader = std::function<void(Index at, char* to, Index count)>;

  virtual ~Bytes() = default;

  // A file is open only while its reader lives, since a process may have only so many.
  virtual Reader reader() const = 0;

  // Throws FileError if they are not what they were.
  virtual void check() const {}
};

// The file as it is now. Throws FileError.
system::FileStamp current_stamp(const std::string& path);

std::shared_ptr<Bytes> bytes_of_file(std::string path, const system::FileStamp& stamp);
std::shared_ptr<Bytes> bytes_in_memory(std::shared_ptr<HostMemory> memory);

}  // namespace gpumat
