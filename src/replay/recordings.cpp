#include "replay/recordings.h"

#include "bridge/environments.h"
#include "bridge/session.h"
#include "core/profiler.h"
#include "fuse/deferred.h"

namespace gpumat {
namespace {

// Each holds its constants, and the plain data that it has uploaded.
constexpr std::size_t kMostRecordings = 16;

// Recording costs many calls. So each attempt that fails, or pushes another recording out, doubles
// the misses that must pass before the next, up to this many.
constexpr int kMostPatience = 1024;

// A replay that misses has worked in vain. After so many in a row, those calls do not try one.
constexpr int kMostMissesInARow = 8;

enum HeldPart : std::uint8_t { kSteps, kEnvironment };

// The profiler may be left by a jump.
class Profiling {
 public:
  explicit Profiling(CompiledFunction::Counts& counts) : counts_(counts) { profiler::start(); }
  ~Profiling() {
    counts_.launches = counts_.waits = 0;
    for (const ProfileRow& row : profiler::stop()) {
      if (row.phase == Phase::kernel) counts_.launches += number(row.calls);
      if (row.phase == Phase::download || row.phase == Phase::wait) {
        counts_.waits += number(row.calls);
      }
    }
  }
  Profiling(const Profiling&) = delete;
  Profiling& operator=(const Profiling&) = delete;

 private:
  CompiledFunction::Counts& counts_;
};

std::size_t count_agreeing(const Recording& a, const Recording& b) {
  const auto agree = [](const auto& x, const auto& y) {
    return x == y || (x->does_the_same_as(*y) && x->expects_the_same_as(*y));
  };
  return std::mismatch(a.begin(), a.end(), b.begin(), b.end(), agree).first - a.begin();
}

}  // namespace

CompiledFunction::CompiledFunction(SEXP state) : state_(state), held_(Rf_allocVector(VECSXP, 2)) {
  // R would copy a value that is shared, but never an external pointer.
  const Rcpp::Shield<SEXP> pair(held_);
  const Rcpp::Shield<SEXP> holder(R_MakeExternalPtr(nullptr, R_NilValue, pair));
  R_MakeWeakRef(state, holder, R_NilValue, FALSE);
}

std::optional<Replayed> CompiledFunction::call(SEXP frame) {
  counts_.calls++;
  if (VECTOR_ELT(held_, kEnvironment) != parent_of(frame)) {
    recordings_.clear();
    SET_VECTOR_ELT(held_, kEnvironment, parent_of(frame));
  }
  if (misses_in_a_row_ < kMostMissesInARow || calls_to_wait_ == 0) {
    if (std::optional<Replayed> result = replayed(frame)) return result;
  }
  misses_in_a_row_ = std::min(misses_in_a_row_ + 1, kMostMissesInARow);
  if (calls_to_wait_ > 0) {
    calls_to_wait_--;
    return std::nullopt;
  }
  const bool is_full = recordings_.size() == kMostRecordings;
  // The first call is a replay too, so that it gives the same bits as the later ones.
  std::optional<Replayed> result = record(frame) ? replayed_and_counted(frame) : std::nullopt;
  if (!result || is_full) {
    calls_to_wait_ = patience_;
    patience_ = std::min(2 * patience_ + 1, kMostPatience);
  }
  return result;
}

std::optional<Replayed> CompiledFunction::replayed(SEXP frame) {
  if (recordings_.empty()) return std::nullopt;
  // An argument may call this very function, and change the list.
  const Recordings candidates = recordings_;
  const Rcpp::Shield<SEXP> their_steps(VECTOR_ELT(held_, kSteps));
  std::optional<Replayed> result = replay(candidates, frame);
  if (!result) return result;
  counts_.replays++;
  misses_in_a_row_ = 0;
  const auto used = std::find_if(recordings_.begin(), recordings_.end(),
                                 [&](const auto& one) { return one.get() == result->recording; });
  if (used != recordings_.end()) std::rotate(recordings_.begin(), used, used + 1);
  return result;
}

std::optional<Replayed> CompiledFunction::replayed_and_counted(SEXP frame) {
  const Profiling profiling(counts_);
  return replayed(frame);
}

bool CompiledFunction::record(SEXP frame) {
  const AsInReplay waiting(true);
  const Rcpp::XPtr<Surroundings> surroundings(new Surroundings(frame, true));
  const Rcpp::RObject written = r_function("recording_of")(state_, frame, surroundings);
  surroundings->rewind();
  // What it has read must not wait for a collection.
  *surroundings = {frame, true};
  if (written.isNULL()) return false;
  Recording recording;
  for (SEXP step : Rcpp::List(written)) recording.push_back(std::make_shared<Step>(step));
  add(std::move(recording));
  counts_.recorded++;
  return true;
}

void CompiledFunction::add(Recording recording) {
  Recordings kept;
  for (const auto& other : recordings_) {
    const std::size_t shared = count_agreeing(recording, *other);
    std::copy_n(other->begin(), shared, recording.begin());
    // A replay can choose between two only by the value of a step that both of them take.
    const bool is_branch = shared < std::min(recording.size(), other->size()) &&
                           recording[shared]->does_the_same_as(*(*other)[shared]) &&
                           recording[shared]->action != Action::result;
    if (is_branch && kept.size() + 1 < kMostRecordings) kept.push_back(other);
  }
  for (std::size_t user = 0; user < recording.size(); user++) {
    for (const int input : recording[user]->inputs) {
      recording[input]->last_use = std::max(recording[input]->last_use, static_cast<int>(user));
    }
  }
  kept.insert(kept.begin(), std::make_shared<const Recording>(std::move(recording)));
  recordings_ = std::move(kept);
  std::vector<SEXP> steps;
  for (const auto& one : recordings_) {
    for (const auto& step : *one) steps.push_back(step->written);
  }
  SET_VECTOR_ELT(held_, kSteps, Rcpp::List(steps.begin(), steps.end()));
}

}  // namespace gpumat
