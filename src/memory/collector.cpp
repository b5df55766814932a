#include "memory/collector.h"

namespace gpumat {
namespace {

// While there is room, a minor collection waits for this much new data, or for so many blocks from
// the driver, which together cost as much as it does.
constexpr Index kLeastNewBytes = Index{256} << 20;
constexpr Index kLeastPoolMisses = 64;

// It also waits this many times as long as the last one took, which holds these to 4% of the time.
constexpr int kWaitPerCollection = 24;

// A tiny block costs the driver far more than its bytes, so this many bring one on at once.
constexpr Index kMostNewBlocks = 4096;

// Evicting this much takes about as long as a full collection of a small heap. No eviction counts
// as less than the second, since most have a minor collection before them.
constexpr Index kBytesPerFullCollection = Index{2} << 30;
constexpr Index kLeastEvictionBytes = Index{16} << 20;
constexpr double kBytesPerSecondOfBus = 3e10;
constexpr Index kMostPatience = 4;

}  // namespace

void Collector::run(Collection depth) {
  const PhaseTimer timer(Phase::collect);
  (depth == Collection::full ? full_count_ : minor_count_)++;
  new_bytes_ = new_blocks_ = pool_misses_ = 0;
  const Clock::time_point start = Clock::now();
  collect_garbage(depth);
  const Clock::time_point end = Clock::now();
  spent_on_misses_ = {};
  last_operation_ = operations_;
  if (depth == Collection::full) {
    last_full_one_ = end - start;
    return;
  }
  last_minor_one_ = end - start;
  next_early_one_ = end + kWaitPerCollection * last_minor_one_;
}

void Collector::count_pool_miss(Clock::duration spent) {
  pool_misses_++;
  spent_on_misses_ += spent;
}

void Collector::count_allocation(Index bytes) {
  new_bytes_ += bytes;
  new_blocks_++;
}

void Collector::count_eviction(Index bytes) { credit_ -= std::max(bytes, kLeastEvictionBytes); }

bool Collector::is_early_one_due(Index budget) const {
  const bool is_worth_it =
      new_bytes_ >= std::min(kLeastNewBytes, budget / 2) || pool_misses_ >= kLeastPoolMisses;
  // While collections refill the pool, waiting saves nothing once new blocks have cost as much.
  const bool is_cheaper = refills_pool_ && spent_on_misses_ >= last_minor_one_;
  return new_blocks_ >= kMostNewBlocks || is_cheaper ||
         (is_worth_it && Clock::now() >= next_early_one_);
}

void Collector::note_full_one(bool was_enough) {
  if (was_enough) return forget_failures();
  const double seconds = std::chrono::duration<double>(last_full_one_).count();
  credit_ = patience_ *
            std::max(kBytesPerFullCollection, static_cast<Index>(seconds * kBytesPerSecondOfBus));
  patience_ = std::min(2 * patience_, kMostPatience);
}

}  // namespace gpumat
