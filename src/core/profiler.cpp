#include "core/profiler.h"

#include <array>

namespace gpumat {
namespace {

bool recording = false;
std::vector<ProfileRow> rows;
const OpScope* innermost = nullptr;

ProfileRow& row_for(std::string_view op, Phase phase, std::string_view engine) {
  for (ProfileRow& row : rows) {
    if (row.phase == phase && row.op == op && row.engine == engine) return row;
  }
  return rows.emplace_back(ProfileRow{std::string(op), phase, std::string(engine)});
}

}  // namespace

std::string_view name(Phase phase) {
  constexpr std::array kNames{"kernel",   "compile", "upload",  "download",
                              "allocate", "free",    "collect", "host"};
  return kNames[static_cast<std::size_t>(phase)];
}

bool profiler::is_on() { return recording; }

void profiler::start() {
  rows.clear();
  recording = true;
}

std::vector<ProfileRow> profiler::stop() {
  recording = false;
  return std::exchange(rows, {});
}

void profiler::record(Phase phase, double seconds, Index bytes) {
  if (!recording) return;
  // Outside any operation, only R's own collections do anything.
  ProfileRow& row = innermost == nullptr ? row_for("gc", phase, "")
                                         : row_for(innermost->op(), phase, innermost->engine());
  row.calls++;
  row.seconds += seconds;
  row.bytes += bytes;
}

OpScope::OpScope(std::string_view op, std::string_view engine)
    : op_(op), engine_(engine), outer_(std::exchange(innermost, this)) {}

OpScope::~OpScope() { innermost = outer_; }

PhaseTimer::PhaseTimer(Phase phase, Index bytes)
    : phase_(phase), bytes_(bytes), start_(recording ? Clock::now() : Clock::time_point()) {}

PhaseTimer::~PhaseTimer() {
  if (!recording) return;
  profiler::record(phase_, std::chrono::duration<double>(Clock::now() - start_).count(), bytes_);
}

}  // namespace gpumat
