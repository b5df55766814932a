#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/layout.h"

namespace gpumat {

using Clock = std::chrono::steady_clock;

inline double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

enum class Phase : std::uint8_t {
  kernel,
  compile,
  upload,
  download,
  allocate,
  free,
  collect,
  spill,
  convert,
  host,
  wait
};

std::string_view name(Phase phase);

struct ProfileRow {
  std::string op;
  Phase phase;
  std::string engine;
  std::string call;  // the user's, for a download or a wait
  Index calls = 0;
  double seconds = 0;
  Index bytes = 0;
};

// Counts what operations cost, between a start and its stop, which may nest. Only R's thread may
// call it.
namespace profiler {

bool is_on();
void start();
std::vector<ProfileRow> stop();

// Names the user's call that the next downloads and waits are for.
void set_call(std::string call);

// Adds to the row of this phase under the innermost OpScope.
void record(Phase phase, double seconds, Index bytes);

}  // namespace profiler

// Names the operation that costs are charged to. The names must outlive the scope.
class OpScope {
 public:
  explicit OpScope(std::string_view op, std::string_view engine = "");
  ~OpScope();
  OpScope(const OpScope&) = delete;
  OpScope& operator=(const OpScope&) = delete;

  std::string_view op() const { return op_; }
  std::string_view engine() const { return engine_; }

 private:
  std::string_view op_, engine_;
  const OpScope* outer_;
};

// Records its own lifetime as one call of a phase.
class PhaseTimer {
 public:
  explicit PhaseTimer(Phase phase, Index bytes = 0);
  ~PhaseTimer();
  PhaseTimer(const PhaseTimer&) = delete;
  PhaseTimer& operator=(const PhaseTimer&) = delete;

 private:
  Phase phase_;
  Index bytes_;
  Clock::time_point start_;
};

}  // namespace gpumat
