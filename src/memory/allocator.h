#pragma once

#include <list>
#include <memory>

#include "core/profiler.h"
#include "memory/host_runtime.h"
#include "memory/pool.h"

namespace gpumat {

struct MemoryStats {
  Index budget = 0;
  Index used = 0;
  Index pooled = 0;
  Index peak = 0;
  Index host = 0;
  Index minor_collections = 0;
  Index full_collections = 0;
};

// Something that holds a block and can give it up without losing data.
class Evictable {
 public:
  virtual void evict() = 0;

 protected:
  ~Evictable() = default;
};

// Owns all of one device's memory, and keeps used + pooled within the budget.
class Allocator {
 public:
  using Ticket = std::list<Evictable*>::iterator;

  // Like devices, allocators last as long as the process.
  static Allocator& of(Device& device);

  // Climbs the ladder of reclaiming until the request fits, or throws MemoryError. R's finalizers
  // may run inside.
  std::unique_ptr<Block> take(Index bytes);
  void give_back(std::unique_ptr<Block> block) noexcept;

  // Refuses a request that no amount of reclaiming could meet.
  void check_possible(double bytes) const;

  // Offers a block for eviction, as the most recently used, until the offer is withdrawn.
  Ticket offer(Evictable& holder) { return evictable_.insert(evictable_.end(), &holder); }
  void withdraw(Ticket ticket) noexcept { evictable_.erase(ticket); }

  void count_host_bytes(Index change) noexcept { stats_.host += change; }
  void collect(Collection depth);

  // Collects early, if much was allocated and a loop's next turn would find the pool empty.
  void collect_if_due();

  void empty_pool() { trim_pool(0); }

  // Reclaims what it can of any excess, and starts a new peak.
  void set_budget(Index bytes);

  MemoryStats stats() const;
  Index largest_block() const;

 private:
  explicit Allocator(Device& device);

  bool has_room(Index bytes) const { return stats_.used + bytes <= stats_.budget; }
  bool make_room(Index bytes);
  void trim_pool(Index bytes);
  [[noreturn]] void refuse(double bytes, std::string_view reason) const;

  Device& device_;
  Pool pool_;
  std::list<Evictable*> evictable_;
  MemoryStats stats_;
  Index bytes_since_collection_ = 0;
  Index blocks_since_collection_ = 0;
  Clock::time_point next_collection_;
  Index last_request_ = 0;
};

}  // namespace gpumat
