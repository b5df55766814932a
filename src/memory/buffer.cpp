#include "memory/buffer.h"

#include "core/profiler.h"

namespace gpumat {

Buffer::Buffer(Device& device, DType type, Index count, Home home)
    : device_(device), allocator_(Allocator::of(device)), type_(type), count_(count), home_(home) {}

Buffer::Buffer(Device& device, DType type, Index count, Home home, std::unique_ptr<HostMemory> data)
    : Buffer(device, type, count, home) {
  keep_on_host(std::move(data));
}

Buffer::~Buffer() {
  withdraw_offer();
  if (on_device_) allocator_.give_back(std::move(on_device_));
  if (on_host_) allocator_.count_host_bytes(-bytes());
}

void Buffer::keep_on_host(std::unique_ptr<HostMemory> data) {
  on_host_ = std::move(data);
  allocator_.count_host_bytes(bytes());
}

void Buffer::pin() {
  if (!on_device_ && count_ > 0) {
    std::unique_ptr<Block> block = allocator_.take(bytes());
    try {
      if (recipe_) {
        recipe_->produce(block->memory());
      } else if (on_host_) {
        device_.transfers().upload({host_data(), type_, Layout::dense(count_, 1)}, block->memory(),
                                   type_);
      }
    } catch (...) {
      allocator_.give_back(std::move(block));
      throw;
    }
    on_device_ = std::move(block);
    recipe_.reset();
  }
  withdraw_offer();
  pins_++;
}

void Buffer::take_block_of(Buffer& old, std::unique_ptr<Recipe> recipe_for_old) {
  const Pin pin(old.shared_from_this());
  on_device_ = std::move(old.on_device_);
  old.recipe_ = std::move(recipe_for_old);
}

void Buffer::unpin() noexcept {
  if (--pins_ == 0 && on_device_ && home_ == Home::host) offer_ = allocator_.offer(*this);
}

void Buffer::withdraw_offer() noexcept {
  if (offer_) allocator_.withdraw(*offer_);
  offer_.reset();
}

void Buffer::evict() {
  // Allocating in R can run the finalizer of this buffer's last owner.
  const std::shared_ptr<Buffer> alive = shared_from_this();
  if (!on_host_) {
    const PhaseTimer timer(Phase::spill, bytes());
    std::unique_ptr<HostMemory> data = allocate_on_host(bytes());
    const Layout all = Layout::dense(count_, 1);
    device_.transfers().download(on_device_->memory(), type_, all, {data->data(), type_, all});
    keep_on_host(std::move(data));
  }
  withdraw_offer();
  allocator_.give_back(std::move(on_device_));
}

void release_now(std::shared_ptr<Buffer> buffer) {
  if (!buffer) return;
  Allocator& allocator = Allocator::of(buffer->device());
  // The other owners are often garbage, such as the t(x) of an earlier line.
  for (const Collection depth : {Collection::minor, Collection::full}) {
    if (buffer.use_count() > 1) allocator.collect(depth);
  }
  buffer.reset();
  allocator.empty_pool();
}

}  // namespace gpumat
