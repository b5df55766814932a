#include "core/profiler.h"

#include <array>

namespace gpumat {
namespace {

// One for each profile that is open, the innermost last.
std::vector<std::vector<ProfileRow>> profiles;
const OpScope* innermost = nullptr;
std::string users_call;

ProfileRow& row_for(std::vector<ProfileRow>& rows, std::string_view op, Phase phase,
                    std::string_view engine) {
  const std::string call = phase == Phase::download || phase == Phase::wait ? users_call : "";
  for (ProfileRow& row : rows) {
    if (row.phase == phase && row.op == op && row.engine == engine && row.call == call) return row;
  }
  return rows.emplace_back(ProfileRow{std::string(op), phase, std::string(engine), call});
}

}  // namespace

std::string_view name(Phase phase) {
  constexpr std::array kNames{"kernel",  "compile", "upload",  "download", "allocate", "free",
                              "collect", "spill",   "convert", "host",     "wait"};
  return kNames[static_cast<std::size_t>(phase)];
}

bool profiler::is_on() { return !profiles.empty(); }

void profiler::start() { profiles.emplace_back(); }

std::vector<ProfileRow> profiler::stop() {
  std::vector<ProfileRow> rows = std::move(profiles.back());
  profiles.pop_back();
  return rows;
}

void profiler::set_call(std::string call) { users_call = std::move(call); }

void profiler::record(Phase phase, double seconds, Index bytes) {
  for (std::vector<ProfileRow>& rows : profiles) {
    // Outside any operation, only collections do anything.
    ProfileRow& row = innermost == nullptr
                          ? row_for(rows, "gc", phase, "")
                          : row_for(rows, innermost->op(), phase, innermost->engine());
    row.calls++;
    row.seconds += seconds;
    row.bytes += bytes;
  }
}

OpScope::OpScope(std::string_view op, std::string_view engine)
    : op_(op), engine_(engine), outer_(std::exchange(innermost, this)) {}

OpScope::~OpScope() { innermost = outer_; }

PhaseTimer::PhaseTimer(Phase phase, Index bytes)
    : phase_(phase),
      bytes_(bytes),
      start_(profiler::is_on() ? Clock::now() : Clock::time_point()) {}

PhaseTimer::~PhaseTimer() {
  if (!profiler::is_on()) return;
  profiler::record(phase_, seconds_since(start_), bytes_);
}

}  // namespace gpumat
