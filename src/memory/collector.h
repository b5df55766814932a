#pragma once

#include "memory/host_runtime.h"

namespace gpumat {

// Runs R's collector for one device, and judges when that is worth its time.
class Collector {
 public:
  void run(Collection depth);

  // Objects become garbage only between operations, so one minor collection serves each.
  static void note_new_operation() { operations_++; }
  bool has_run_in_this_operation() const { return last_operation_ == operations_; }

  void count_allocation(Index bytes);
  void count_pool_miss(Clock::duration spent);
  void count_eviction(Index bytes);

  // Whether a minor collection is due although there is room.
  bool is_early_one_due(Index budget) const;
  void note_early_one(bool has_refilled_pool) { refills_pool_ = has_refilled_pool; }

  // While live objects exceed the budget, a full collection before each eviction would be in vain.
  // After one that was, evictions go ahead until they have cost about as much as another, and twice
  // as long after each further one.
  bool is_full_one_due() const { return credit_ <= 0; }
  void note_full_one(bool was_enough);
  void forget_failures() { credit_ = 0, patience_ = 1; }

  Index new_bytes() const { return new_bytes_; }
  Index minor_count() const { return minor_count_; }
  Index full_count() const { return full_count_; }

 private:
  static inline Index operations_ = 0;
  Index last_operation_ = -1;
  Index minor_count_ = 0, full_count_ = 0;
  Index new_bytes_ = 0, new_blocks_ = 0, pool_misses_ = 0;
  Index credit_ = 0, patience_ = 1;
  Clock::time_point next_early_one_;
  Clock::duration last_minor_one_{}, last_full_one_{}, spent_on_misses_{};
  bool refills_pool_ = false;
};

}  // namespace gpumat
