#pragma once

#include <memory>

#include "device/device.h"

namespace gpumat {

// One allocation from the driver, held in ViennaCL's counted handle so that its views can share it.
class Block {
 public:
  Block(Device& device, Index bytes);
  ~Block();
  Block(const Block&) = delete;
  Block& operator=(const Block&) = delete;

  cl_mem memory() const;
  Index bytes() const { return bytes_; }

 private:
  struct Handle;  // keeps ViennaCL's headers, and the macros that they need, in one file
  std::unique_ptr<Handle> handle_;
  Index bytes_;
};

}  // namespace gpumat
