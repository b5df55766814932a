#include "memory/allocator.h"

#include "core/error.h"
#include "core/profiler.h"
#include "device/system.h"

namespace gpumat {
namespace {

// While there is room, a minor collection waits for this much new data.
constexpr Index kLeastInterval = Index{256} << 20;

// A tiny block costs the driver far more than its bytes, so one is also due after this many blocks.
constexpr Index kMostBlocksBetweenCollections = 1024;

// It also waits this many times as long as the last one took, which holds them to 4% of the time.
constexpr int kWaitPerCollection = 24;

// A loop whose sizes never repeat would otherwise fill the whole budget with idle blocks.
constexpr Index kPoolShareOfBudget = 4;
constexpr std::size_t kMaxPooledBlocks = 8192;

Index default_budget(const DeviceInfo& device) {
  if (device.shares_host_memory) return std::min(device.memory, system::memory_allowed() / 2);
  return free_memory(device) / 10 * 9;
}

}  // namespace

Allocator::Allocator(Device& device) : device_(device) {
  stats_.budget = default_budget(device.info());
}

Allocator& Allocator::of(Device& device) {
  static std::map<const Device*, Allocator*> all;
  Allocator*& allocator = all[&device];
  if (allocator == nullptr) allocator = new Allocator(device);
  return *allocator;
}

std::unique_ptr<Block> Allocator::take(Index bytes) {
  check_possible(static_cast<double>(bytes));
  std::unique_ptr<Block> block = has_room(bytes) ? pool_.take(bytes) : nullptr;
  if (!block) {
    if (!make_room(bytes)) refuse(static_cast<double>(bytes), "the budget has no room for it");
    block = pool_.take(bytes);
  }
  if (!block) {
    trim_pool(std::min(stats_.budget - stats_.used - bytes, stats_.budget / kPoolShareOfBudget));
    block = std::make_unique<Block>(device_, bytes);
  }
  bytes_since_collection_ += bytes;
  blocks_since_collection_++;
  last_request_ = bytes;
  stats_.used += bytes;
  stats_.peak = std::max(stats_.peak, stats_.used);
  return block;
}

void Allocator::give_back(std::unique_ptr<Block> block) noexcept {
  stats_.used -= block->bytes();
  if (has_room(pool_.bytes() + block->bytes())) pool_.put(std::move(block));
}

// The rungs of the ladder that follow the pool, cheapest first.
bool Allocator::make_room(Index bytes) {
  if (!has_room(bytes)) collect(Collection::minor);
  if (!has_room(bytes)) collect(Collection::full);
  while (!has_room(bytes) && !evictable_.empty()) evictable_.front()->evict();
  return has_room(bytes);
}

void Allocator::trim_pool(Index bytes) {
  const auto too_full = [&] { return pool_.bytes() > bytes || pool_.count() > kMaxPooledBlocks; };
  if (!too_full()) return;
  device_.finish();  // the driver keeps a released block while queued work uses it
  while (too_full()) pool_.drop_oldest();
}

void Allocator::collect_if_due() {
  const bool worthwhile = bytes_since_collection_ >= std::min(kLeastInterval, stats_.budget / 2) ||
                          blocks_since_collection_ >= kMostBlocksBetweenCollections;
  if (worthwhile && !pool_.has(last_request_) && Clock::now() >= next_collection_) {
    collect(Collection::minor);
  }
}

void Allocator::collect(Collection depth) {
  const PhaseTimer timer(Phase::collect);
  (depth == Collection::full ? stats_.full_collections : stats_.minor_collections)++;
  bytes_since_collection_ = blocks_since_collection_ = 0;
  const Clock::time_point start = Clock::now();
  collect_garbage(depth);
  if (depth == Collection::minor)
    next_collection_ = start + (1 + kWaitPerCollection) * (Clock::now() - start);
}

void Allocator::set_budget(Index bytes) {
  stats_.budget = bytes;
  if (!has_room(0)) make_room(0);
  trim_pool(std::max<Index>(0, stats_.budget - stats_.used));
  stats_.peak = stats_.used;
}

MemoryStats Allocator::stats() const {
  MemoryStats stats = stats_;
  stats.pooled = pool_.bytes();
  return stats;
}

Index Allocator::largest_block() const {
  const DeviceInfo& device = device_.info();
  // NVIDIA reports a quarter of the card as its limit, but does not enforce it.
  return device.nvidia_capability > 0 ? device.memory : device.max_allocation;
}

void Allocator::check_possible(double bytes) const {
  if (bytes > static_cast<double>(stats_.budget)) refuse(bytes, "that is more than the budget");
  const auto largest = static_cast<double>(largest_block());
  if (bytes > largest) refuse(bytes, text("its largest buffer is ", format_bytes(largest)));
}

void Allocator::refuse(double bytes, std::string_view reason) const {
  const auto used = static_cast<double>(stats_.used);
  const auto budget = static_cast<double>(stats_.budget);
  throw MemoryError(
      text("Cannot allocate ", format_bytes(bytes), " on ", device_.info().name, ": ", reason,
           ". Objects hold ", format_bytes(used), " of the ", format_bytes(budget),
           " allowed.\nFree some with gpuRelease(), use type = \"float\" or smaller matrices, or "
           "raise gpuMemoryLimit()."),
      {{"requested", bytes}, {"used", used}, {"budget", budget}});
}

}  // namespace gpumat
