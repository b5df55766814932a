#pragma once

#include <memory>

#include "device/device.h"

namespace viennacl::ocl {
template <class Object>
class handle;
}

namespace gpumat {

// Something that makes more of ViennaCL's handles to memory that Blocks own, and counts them
// itself.
class Borrower {
 public:
  virtual void retain(cl_mem memory) noexcept = 0;

  // False if it has not borrowed this memory.
  virtual bool release(cl_mem memory) noexcept = 0;

 protected:
  ~Borrower() = default;
};

class Slab;

// One of the driver's buffers: an allocation, or a part of a Slab. A ViennaCL handle owns it, and
// releases it with the Block.
class Block {
 public:
  Block(Device& device, Index bytes);
  Block(std::shared_ptr<Slab> slab, Index offset, Index bytes);
  ~Block();
  Block(const Block&) = delete;
  Block& operator=(const Block&) = delete;

  cl_mem memory() const;
  Index bytes() const { return bytes_; }
  bool is_in_slab() const { return slab_ != nullptr; }

  // What ViennaCL's handles call. A Block never copies its own, so only a Borrower's are retained.
  static void retain(cl_mem memory) noexcept;
  static void release(cl_mem memory) noexcept;
  static inline Borrower* borrower = nullptr;

 private:
  using Handle = viennacl::ocl::handle<cl_mem>;

  std::unique_ptr<Handle> handle_;  // a pointer, so that ViennaCL's headers stay out of this one
  Index bytes_;
  std::shared_ptr<Slab> slab_;
  Index offset_ = 0;
};

}  // namespace gpumat
