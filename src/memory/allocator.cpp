#include "memory/allocator.h"

#include "core/error.h"
#include "device/system.h"
#include "memory/host_room.h"

namespace gpumat {
namespace {

// A loop whose sizes never repeat would otherwise fill the whole budget with idle blocks.
constexpr Index kPoolShareOfBudget = 4;
constexpr std::size_t kMaxPooledBlocks = 1 << 14;

Index default_budget(Device& owner) {
  if (owner.works()) owner.context();  // which takes some of what is free
  const DeviceInfo& device = owner.info();
  if (device.shares_host_memory) return std::min(device.memory, system::host_room().available / 2);
  return free_memory(device) / 10 * 9;
}

}  // namespace

Allocator::Allocator(Device& device)
    : device_(device), slabs_(device), budget_(default_budget(device)) {}

Allocator& Allocator::of(Device& device) {
  static auto& all = *new std::map<const Device*, Allocator*>;
  Allocator*& allocator = all[&device];
  if (allocator == nullptr) allocator = new Allocator(device);
  return *allocator;
}

std::unique_ptr<Block> Allocator::take(Index bytes) {
  if (bytes > largest_block()) {
    refuse(static_cast<double>(bytes), "that is more than its largest buffer");
  }
  if (bytes > room() || !make_room(bytes)) {
    refuse(static_cast<double>(bytes), "the budget has no room for it");
  }
  std::unique_ptr<Block> block = pool_.take(bytes);
  if (!block) block = new_block(bytes);
  if (poisons_blocks) {
    const std::int32_t nan = -1;
    device_.fill(block->memory(), &nan, DType::integer, bytes / size_of(DType::integer));
  }
  collector.count_allocation(bytes);
  used_ += bytes;
  peak_ = std::max(peak_, used_);
  return block;
}

std::unique_ptr<Block> Allocator::new_block(Index bytes) {
  if (device_.info().shares_host_memory) reserve_on_host(bytes);
  const Clock::time_point start = Clock::now();
  trim_pool(std::min(usable() - used_ - bytes, budget_ / kPoolShareOfBudget));
  demand_ = used_ + pooled() + bytes;
  std::unique_ptr<Block> block = slabs_.cut(bytes, budget_);
  if (!block && slabs_.suit(bytes, budget_) && pool_.drop_parts_of_slabs()) {
    block = slabs_.cut(bytes, budget_);
  }
  if (!block) block = std::make_unique<Block>(device_, bytes);
  collector.count_pool_miss(Clock::now() - start);
  has_missed_pool_ = true;
  return block;
}

void Allocator::give_back(std::unique_ptr<Block> block) noexcept {
  used_ -= block->bytes();
  if (has_room(pool_.bytes() + block->bytes())) pool_.put(std::move(block));
}

// The rungs of the ladder that follow the pool, cheapest first.
bool Allocator::make_room(Index bytes) {
  // What is then evicted was last used before the latest collection, which found it alive.
  const bool is_too_soon = collector.has_run_in_this_operation() ||
                           (is_overrun() && collector.new_bytes() < budget_ / 2);
  if (!has_room(bytes) && !is_too_soon) collector.run(Collection::minor);
  if (!has_room(bytes)) forget_copies(device_);
  if (!has_room(bytes) && collector.is_full_one_due()) {
    collector.run(Collection::full);
    collector.note_full_one(has_room(bytes) && !is_overrun());
  }
  for (const std::list<Evictable*>& queue : evictable_) {
    while (!has_room(bytes) && !queue.empty()) queue.front()->evict();
  }
  return has_room(bytes);
}

void Allocator::trim_pool(Index bytes) {
  const auto too_full = [&] { return pool_.bytes() > bytes || pool_.count() > kMaxPooledBlocks; };
  if (!too_full()) return;
  // The driver keeps a released block while queued work uses it.
  if (device_.works()) device_.finish();
  while (too_full()) pool_.drop_oldest();
}

// One small object keeps a whole slab, so if the slabs are over their share, each object moves to a
// Block of its own. Where the driver has no room for that, it is evicted.
void Allocator::vacate_slabs() {
  if (slabs_.bytes() <= slabs_.share_of(budget_)) return;
  collector.run(Collection::minor);
  // An eviction may run finalizers, so no iterator is kept: what stays goes to the back.
  for (std::list<Evictable*>& queue : evictable_) {
    for (std::size_t left = queue.size(); left > 0 && !queue.empty(); left--) {
      std::unique_ptr<Block>& block = queue.front()->block();
      try {
        if (block->is_in_slab()) block = copy_of(*block);
        queue.splice(queue.end(), queue, queue.begin());
      } catch (const DriverShortage&) {
        queue.front()->evict();
      }
    }
  }
  device_.finish();
  pool_.drop_parts_of_slabs();
}

std::unique_ptr<Block> Allocator::copy_of(const Block& block) {
  auto copy = std::make_unique<Block>(device_, block.bytes());
  check(cl().EnqueueCopyBuffer(device_.queue(), block.memory(), copy->memory(), 0, 0, block.bytes(),
                               0, nullptr, nullptr),
        "moving data");
  device_.finish();  // before the gap that it leaves can be used from another queue
  return copy;
}

void Allocator::collect_if_due(Index bytes) {
  // A block of this size may be one that each turn of a loop needs for a step on the way.
  const bool is_short = std::exchange(has_missed_pool_, false) || !pool_.has(bytes);
  if (!is_short || !collector.is_early_one_due(budget_)) return;
  const std::size_t before = pool_.count();
  collector.run(Collection::minor);
  collector.note_early_one(pool_.has(bytes) && pool_.count() > before);
}

void Allocator::set_budget(Index bytes) {
  budget_ = bytes;
  collector.forget_failures();
  if (device_.works()) {
    make_room(0);
    vacate_slabs();
  }
  trim_pool(std::max<Index>(0, usable() - used_));
  peak_ = used_;
  demand_ = 0;
}

Index Allocator::largest_block() const {
  const DeviceInfo& device = device_.info();
  // NVIDIA reports a quarter of the card as its limit, but does not enforce it.
  return device.nvidia_capability > 0 ? device.memory : device.max_allocation;
}

void Allocator::check_possible(Index rows, Index cols, DType type) const {
  // In floating point, because the count of bytes may not fit in 64 bits.
  const double bytes = static_cast<double>(rows) * static_cast<double>(cols) * size_of(type);
  if (bytes <= static_cast<double>(std::min(budget_, largest_block()))) return;
  const auto host = static_cast<double>(system::host_room().total);
  if (bytes > host) {
    refuse(bytes, text("neither it nor the host, with ", format_bytes(host), ", can hold that"));
  }
}

void Allocator::refuse(double bytes, std::string_view reason) const {
  const auto used = static_cast<double>(used_);
  const auto budget = static_cast<double>(budget_);
  throw MemoryError(
      text("Cannot allocate ", format_bytes(bytes), " on ", device_.info().name, ": ", reason,
           ". Objects hold ", format_bytes(used), " of the ", format_bytes(budget),
           " allowed.\nUse type = \"float\" or smaller matrices, or raise gpuMemoryLimit()."),
      {{"requested", bytes}, {"used", used}, {"budget", budget}});
}

}  // namespace gpumat
