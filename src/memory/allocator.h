#pragma once

#include <array>
#include <list>
#include <memory>

#include "memory/collector.h"
#include "memory/pool.h"
#include "memory/slabs.h"

namespace gpumat {

// Where data belongs: the one difference between gpuMatrix (host) and vclMatrix (device).
// A result's home is the greater of its operands' homes.
enum class Home : std::uint8_t { host, device };

// What Buffers report of themselves, in bytes but for the count of spills.
struct Holdings {
  Index pinned = 0;
  Index host = 0;
  Index spilled = 0;
  Index spills = 0;
};

// Something that holds a block and can give it up without losing data.
class Evictable {
 public:
  virtual void evict() = 0;

  // The allocator may exchange it for a copy.
  virtual std::unique_ptr<Block>& block() = 0;

 protected:
  ~Evictable() = default;
};

// Owns all of one device's memory, and keeps used + pooled within the budget.
class Allocator {
 public:
  using Ticket = std::list<Evictable*>::iterator;

  // Like devices, allocators last as long as the process.
  static Allocator& of(Device& device);

  // The one whose memory was last put to use, and so the one that a driver's error is about.
  static inline Allocator* latest = nullptr;

  // Tests set this, to fill each block with NaNs before it is handed out.
  static inline bool poisons_blocks = false;

  // Climbs the ladder of reclaiming until the request fits, or throws MemoryError. R's finalizers
  // may run inside.
  std::unique_ptr<Block> take(Index bytes);
  void give_back(std::unique_ptr<Block> block) noexcept;

  // Refuses an array that neither the device nor the host could ever hold.
  void check_possible(Index rows, Index cols, DType type) const;

  // Offers a block for eviction, as the most recently used of its home, until it is withdrawn.
  Ticket offer(Evictable& holder, Home home) {
    return queue_of(home).insert(queue_of(home).end(), &holder);
  }
  void withdraw(Ticket ticket, Home home) noexcept { queue_of(home).erase(ticket); }

  // Collects early, if much was allocated and the pool has run short, or would for such a result.
  void collect_if_due(Index bytes);

  void empty_pool() { trim_pool(0); }

  // Reclaims what it can of any excess, and starts a new peak.
  void set_budget(Index bytes);
  void restore_budget(Index bytes) noexcept { budget_ = std::max(budget_, bytes); }

  Device& device() const { return device_; }
  Index budget() const { return budget_; }
  Index used() const { return used_; }
  Index pooled() const { return pool_.bytes() + slabs_.spare(); }
  Index peak() const { return peak_; }
  Index largest_block() const;

  // The slabs' whole share is left out, so that room() does not shrink when one is made.
  Index usable() const { return budget_ - slabs_.share_of(budget_); }

  // What an operation can have, if everything that is not pinned gives way.
  Index room() const { return usable() - holdings.pinned; }

  // What the driver had been asked for in all, when it was last asked for more.
  Index demand() const { return std::max(demand_, used_ + pooled()); }

  Holdings holdings;
  Collector collector;

 private:
  explicit Allocator(Device& device);

  std::list<Evictable*>& queue_of(Home home) { return evictable_[static_cast<std::size_t>(home)]; }
  bool has_room(Index bytes) const { return used_ + bytes <= usable(); }
  // The data then passes through the device, and little of it is still there at its next use.
  bool is_overrun() const { return holdings.spilled > budget_; }
  void vacate_slabs();
  std::unique_ptr<Block> copy_of(const Block& block);
  bool make_room(Index bytes);
  std::unique_ptr<Block> new_block(Index bytes);
  void trim_pool(Index bytes);
  [[noreturn]] void refuse(double bytes, std::string_view reason) const;

  Device& device_;
  Pool pool_;
  Slabs slabs_;
  std::array<std::list<Evictable*>, 2> evictable_;
  Index budget_, used_ = 0, peak_ = 0, demand_ = 0;
  bool has_missed_pool_ = false;  // since the last result
};

}  // namespace gpumat
