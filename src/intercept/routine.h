#pragma once

// Where each call of a BLAS or LAPACK routine goes. ?gpuRscript has the reasons.

#include <atomic>
#include <functional>

#include "array/array.h"

#define GPUMAT_ROUTINE extern "C" __attribute__((visibility("default"))) void

namespace gpumat::intercept {

// Fortran's arguments.
using Flag = const char*;
using Int = const int*;
using Real = const double*;

inline bool is(Flag flag, char capital) { return (*flag & ~' ') == capital; }

template <std::size_t kLength>
bool is_among(Flag flag, const char (&capitals)[kLength]) {
  bool is_found = false;
  for (std::size_t i = 0; i + 1 < kLength; i++) is_found |= is(flag, capitals[i]);
  return is_found;
}

inline bool leads(Int lead, int rows) { return *lead >= std::max(1, rows); }

struct Problem {
  // If not, it is a workspace query or an error, which the real library answers.
  bool is_valid;

  double work;       // in the floating-point operations of a product that takes as long
  double cells;      // that cross the bus
  double chain = 0;  // the seconds of the device's steps that wait for each other
};

// Thrown on the device's path, to leave the call to the real library.
struct Declined {
  const char* reason;
};

// It gives what writes the results into the caller's arrays, which cannot fail. Until then, every
// input must be intact.
using Commit = std::function<void()>;
using Attempt = std::function<Commit(const Placement&)>;

// All that is known of one routine. It needs no constructor to run.
struct Routine {
  const char* name;

  // Where no real one is global, each library that calls it has a Routine of its own.
  std::uintptr_t callers_begin = 0, callers_end = 0;
  std::atomic<Routine*> next_local = nullptr;

  std::atomic<void*> real = nullptr;
  std::atomic<bool> has_short_integers = false;  // the only kind that the device's path can take

  // For `work`, by its last call on the host. And the device's time over the model's.
  std::atomic<double> host_pace = 0, device_factor = 1;
  std::atomic<bool> has_used_device = false;

  // Small calls are counted without a lock, so threads may lose a few.
  std::atomic<Index> small_calls = 0;
  std::atomic<double> small_seconds = 0;
  std::atomic<bool> is_listed = false;
  Routine* next_with_small_calls = nullptr;
};

// Less work never repays a transfer. It is 0 if every call is forced onto the device.
extern double least_work;

// A million tiny calls must cost nothing more, so after so many only one in so many is timed.
inline constexpr Index kCallsPerSample = 256;

// Whether the call is one of the others, which it then counts.
inline bool passes_untimed(Routine& routine, double work) {
  const Index number = routine.small_calls.load(std::memory_order_relaxed);
  if (work > least_work || number < kCallsPerSample || number % kCallsPerSample == 0) return false;
  routine.small_calls.store(number + 1, std::memory_order_relaxed);
  return true;
}

Routine& resolve(Routine& shared, const void* caller);

// The Routine for the code at `caller`, which has found its real one.
inline Routine& routine_for(Routine& shared, const void* caller) {
  return shared.real.load(std::memory_order_acquire) != nullptr ? shared : resolve(shared, caller);
}

// Declares `routine` at the start of one. Only there can the compiler give the caller's address.
#define GPUMAT_CALLED(name)    \
  static Routine shared{name}; \
  Routine& routine = routine_for(shared, __builtin_return_address(0))

void time_small_call(Routine& routine, const std::function<void()>& on_host);
void place_call(Routine& routine, Problem problem, const Attempt& attempt,
                const std::function<void()>& on_host);

// Fortran takes the length of each flag after the arguments, and no routine has more than four.
template <class... Arguments>
void call_real(Routine& routine, Arguments... arguments) {
  using Length = std::size_t;
  reinterpret_cast<void (*)(Arguments..., Length, Length, Length, Length)>(
      routine.real.load(std::memory_order_relaxed))(arguments..., 1, 1, 1, 1);
}

template <class OnDevice, class... Arguments>
void serve(Routine& routine, const Problem& problem, const OnDevice& on_device,
           Arguments... arguments) {
  const auto on_host = [=, &routine] { call_real(routine, arguments...); };
  // R's handler of errors jumps out, so an invalid call must leave nothing to clean up.
  if (!problem.is_valid || !routine.has_short_integers || passes_untimed(routine, problem.work))
    return on_host();
  if (problem.work <= least_work) return time_small_call(routine, on_host);
  place_call(routine, problem, on_device, on_host);
}

}  // namespace gpumat::intercept
