#pragma once

#include <memory>

#include "device/device.h"

namespace gpumat {

// One allocation from the driver.
class Block {
 public:
  Block(Device& device, Index bytes);
  ~Block();
  Block(const Block&) = delete;
  Block& operator=(const Block&) = delete;

  cl_mem memory() const { return memory_.get(); }
  Index bytes() const { return bytes_; }

 private:
  Owned<cl_mem> memory_;
  Index bytes_;
};

}  // namespace gpumat
