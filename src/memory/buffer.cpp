#include "memory/buffer.h"

#include "core/error.h"

namespace gpumat {

// Surrounds every change of a Buffer's copies or pins, so that the allocator's books stay right.
// Nothing may throw or call R in its scope.
class Buffer::Change {
 public:
  explicit Change(Buffer& buffer) : buffer_(buffer) { buffer_.tally(-1); }
  ~Change() { buffer_.tally(1); }
  Change(const Change&) = delete;
  Change& operator=(const Change&) = delete;

 private:
  Buffer& buffer_;
};

// Enters the buffer in the books, or with a negative sign strikes it out.
void Buffer::tally(Index sign) noexcept {
  Holdings& holdings = allocator_.holdings;
  if (on_host_) holdings.host += sign * bytes();
  if (on_host_ && !on_device_ && home_ == Home::device) holdings.spilled += sign * bytes();
  if (!on_device_) return;
  if (is_pinned()) {
    holdings.pinned += sign * bytes();
  } else if (sign > 0) {
    offer_ = allocator_.offer(*this, home_);
  } else {
    allocator_.withdraw(offer_, home_);
  }
}

Buffer::Buffer(Device& device, DType type, Index count, Home home, std::shared_ptr<HostMemory> data)
    : allocator_(Allocator::of(device)),
      type_(type),
      count_(count),
      home_(home),
      on_host_(std::move(data)) {
  tally(1);
}

Buffer::~Buffer() {
  tally(-1);
  if (on_device_) allocator_.give_back(std::move(on_device_));
}

void Buffer::check_readable() const {
  if (device().is_lost() && on_device_ && !on_host_) {
    throw LostError(text("This object's data is gone: it was only on ", device().info().name,
                         ", which has stopped working. Restart R, and make it again."));
  }
  device().check_works();
}

void Buffer::set_recipe(std::shared_ptr<Recipe> recipe) {
  if (recipe->lasts()) origin_ = recipe;
  recipe_ = std::move(recipe);
}

void Buffer::evaluate() {
  if (origin_) origin_->check();
  if (!recipe_) return;
  take_values_of(*recipe_->make(), nullptr);
  recipe_.reset();
}

void Buffer::pin() {
  evaluate();
  std::unique_ptr<Block> block;
  if (count_ > 0) check_readable();
  Allocator::latest = &allocator_;
  if (!on_device_ && count_ > 0) block = allocator_.take(bytes());
  if (block && on_host_) {
    try {
      device().transfers().upload({on_host_->data(), type_, Layout::dense(count_, 1)},
                                  block->memory(), type_);
    } catch (...) {
      allocator_.give_back(std::move(block));
      throw;
    }
  }
  const Change change(*this);
  if (block) on_device_ = std::move(block);
  pins_++;
}

void Buffer::unpin() noexcept {
  const Change change(*this);
  pins_--;
}

void Buffer::evict() {
  if (!origin_) return move_to_host();
  if (!on_device_ || is_pinned()) return;
  allocator_.collector.count_eviction(bytes());
  const Change change(*this);
  allocator_.give_back(std::move(on_device_));
  if (!on_host_) recipe_ = origin_;
}

void Buffer::move_to_host() {
  // Allocating in R can run the finalizer of this buffer's last owner.
  const std::shared_ptr<Buffer> alive = shared_from_this();
  evaluate();
  if (!on_device_) return;
  std::shared_ptr<HostMemory> data = on_host_;
  if (!data) {
    check_readable();
    const PhaseTimer timer(Phase::spill, bytes());
    data = allocate_on_host(bytes());
    const Layout all = Layout::dense(count_, 1);
    device().transfers().download(on_device_->memory(), type_, all, {data->data(), type_, all});
  }
  allocator_.collector.count_eviction(bytes());
  if (home_ == Home::device) allocator_.holdings.spills++;
  const Change change(*this);
  on_host_ = std::move(data);
  if (!is_pinned()) allocator_.give_back(std::move(on_device_));
}

void* Buffer::write_on_host() {
  is_known_finite = false;
  move_to_host();
  origin_.reset();
  if (!on_host_ || on_host_->is_borrowed() || on_host_.use_count() > 1) {
    std::shared_ptr<HostMemory> own = allocate_on_host(bytes());
    if (on_host_) {
      const PhaseTimer timer(Phase::convert, bytes());
      const Layout all = Layout::dense(count_, 1);
      copy_cells_in_parallel({on_host_->data(), type_, all}, {own->data(), type_, all});
    }
    const Change change(*this);
    on_host_ = std::move(own);
  }
  return on_host_->data();
}

void Buffer::write_on_device() {
  is_known_finite = false;
  origin_.reset();
  const Change change(*this);
  on_host_.reset();
}

void Buffer::take_device_copy_of(Buffer& old) {
  const Change theirs(old);
  const Change ours(*this);
  on_device_ = std::move(old.on_device_);
}

void Buffer::take_values_of(Buffer& old, std::unique_ptr<Recipe> recipe_for_old) {
  take_device_copy_of(old);
  const Change theirs(old);
  const Change ours(*this);
  on_host_ = std::move(old.on_host_);
  old.recipe_ = std::move(recipe_for_old);
}

void release_now(std::shared_ptr<Buffer> buffer) {
  if (!buffer) return;
  Allocator& allocator = Allocator::of(buffer->device());
  // The other owners are often garbage, such as the t(x) of an earlier line.
  for (const Collection depth : {Collection::minor, Collection::full}) {
    if (buffer.use_count() > 1) allocator.collector.run(depth);
  }
  buffer.reset();
  allocator.empty_pool();
}

}  // namespace gpumat
