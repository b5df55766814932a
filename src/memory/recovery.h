#pragma once

#include "core/error.h"
#include "memory/allocator.h"

namespace gpumat {

// Decides whether an operation that failed is worth running again. That is always safe, because
// an operation changes no object until it has succeeded.
class Recovery {
 public:
  Recovery() = default;
  ~Recovery();
  Recovery(const Recovery&) = delete;
  Recovery& operator=(const Recovery&) = delete;

  bool allows_retry_after(const Error& error);

  // Before each attempt.
  void prepare();

  // Keeps a budget that was lowered. Otherwise the destructor restores it.
  void succeed();

 private:
  bool plan_lower_budget();

  Allocator* short_one_ = nullptr;
  Index first_budget_ = 0, next_budget_ = 0;
  int shortages_ = 0;
};

// Runs `body` until it succeeds, or is not worth running again.
template <class Body>
auto with_recovery(const Body& body) {
  for (Recovery recovery;;) {
    Collector::note_new_operation();
    try {
      recovery.prepare();
      auto result = body();
      recovery.succeed();
      return result;
    } catch (const Error& error) {
      if (!recovery.allows_retry_after(error)) throw;
    }
  }
}

}  // namespace gpumat
