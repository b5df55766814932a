#pragma once

#include <vector>

#include "memory/buffer.h"

namespace gpumat {

// The device memory that an operation needs at one time. If it does not fit, the operation goes
// tile by tile.
class Footprint {
 public:
  explicit Footprint(Device& device) : allocator_(Allocator::of(device)) {}

  // One more block.
  Footprint& add(Index bytes) {
    total_ += bytes;
    largest_ = std::max(largest_, bytes);
    return *this;
  }

  // A buffer counts once, and not at all if an enclosing operation has pinned it. One that has
  // been left in its file is to go in tiles.
  Footprint& add(const Buffer& buffer) {
    streams_ |= buffer.recipe() != nullptr && buffer.recipe()->streams();
    if (buffer.is_pinned() || std::count(seen_.begin(), seen_.end(), &buffer) > 0) return *this;
    seen_.push_back(&buffer);
    return add(buffer.bytes());
  }

  bool fits() const {
    return !streams_ && total_ <= allocator_.room() && largest_ <= allocator_.largest_block();
  }

 private:
  const Allocator& allocator_;
  std::vector<const Buffer*> seen_;
  Index total_ = 0, largest_ = 0;
  bool streams_ = false;
};

}  // namespace gpumat
