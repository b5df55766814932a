#include "intercept/report.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>

#include "core/error.h"
#include "core/profiler.h"

namespace gpumat::intercept {
namespace {

// Writes their tallies when the process ends. A forked child has only copies of them.
class SmallCalls {
 public:
  ~SmallCalls() {
    if (getpid() != owner_) return;
    for (const Routine* routine = first_; routine != nullptr;
         routine = routine->next_with_small_calls) {
      report(*routine, "host", "small", routine->small_calls, routine->small_seconds);
    }
  }

  void add(Routine& routine) {
    if (!routine.is_listed.exchange(true))
      routine.next_with_small_calls = first_.exchange(&routine);
  }

 private:
  const pid_t owner_ = getpid();
  std::atomic<Routine*> first_ = nullptr;
};

SmallCalls small_calls;

}  // namespace

// One write for each line keeps those of several processes apart.
void report(const Routine& routine, const char* where, const char* reason, Index calls,
            double seconds) {
  const char* path = std::getenv("GPUMAT_BLAS_REPORT");
  const int file = path == nullptr ? -1 : open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
  if (file < 0) return;
  const std::string line =
      text(routine.name, "\t", where, "\t", reason, "\t", calls, "\t", seconds, "\n");
  [[maybe_unused]] const auto written = write(file, line.data(), line.size());
  close(file);
}

double seconds_of(const std::function<void()>& body) {
  const Clock::time_point start = Clock::now();
  body();
  return seconds_since(start);
}

void time_small_call(Routine& routine, const std::function<void()>& on_host) {
  const Index number = routine.small_calls++;
  small_calls.add(routine);
  const double seconds = seconds_of(on_host) * (number < kCallsPerSample ? 1 : kCallsPerSample);
  routine.small_seconds = routine.small_seconds + seconds;
}

}  // namespace gpumat::intercept
