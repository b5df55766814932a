// The choice between the device and the host, by what each has been measured to take.

#include <dlfcn.h>

#include <cmath>
#include <cstdlib>
#include <mutex>

#include "blas/trial.h"
#include "device/system.h"
#include "intercept/report.h"
#include "memory/recovery.h"

namespace gpumat::intercept {
namespace {

const bool is_forced = std::getenv("GPUMAT_BLAS_FORCE") != nullptr;

// What a card takes until it has shown otherwise.
constexpr double kSecondsPerCall = 3e-4, kSecondsPerCell = 6e-10, kFastCardsPace = 3e-14;

// Starting the driver, and loading the kernels of a routine.
constexpr double kStartSeconds = 1, kFirstUseSeconds = 0.3;

// From this much work on, a product of a hundredth of it is timed if the host's pace is not known.
constexpr double kLeastWorkToProbe = 1e9;
constexpr int kLargestProbe = 1024;

std::atomic<bool> is_in_child = false;
[[maybe_unused]] const bool watches_forks = (system::on_fork([] { is_in_child = true; }), true);

// The real LAPACK may call BLAS through us.
thread_local bool is_inside = false;

// It guards the rest of this file's state, and all of the lower layers.
std::mutex device_mutex;
Device* device = nullptr;
bool has_started = false;
double seconds_forgone = 0;
double device_pace = kFastCardsPace;

// The one with the most memory free, so that several processes spread over several cards.
Device* started_device() {
  const auto& all = device_catalogue();
  const auto merit = [](const DeviceInfo& info) {
    const bool will_do = info.available && info.has_double && (is_forced || info.kind == "gpu");
    return std::tuple(will_do, info.kind == "gpu", !info.shares_host_memory, free_memory(info));
  };
  const auto best = std::max_element(
      all.begin(), all.end(), [&](const auto& a, const auto& b) { return merit(a) < merit(b); });
  if (best == all.end() || !std::get<0>(merit(*best))) return nullptr;
  Dl_info self{};
  dladdr(reinterpret_cast<void*>(&place_call), &self);
  const std::string path = self.dli_fname;
  Programs::installation = path.substr(0, path.rfind('/')) + "/..";
  if (const char* record = std::getenv("GPUMAT_BLAS_BUILT")) Programs::record_file = record;
  Device& chosen = Device::at(static_cast<int>(best - all.begin()));
  if (const char* budget = std::getenv("GPUMAT_BLAS_BUDGET")) {
    Allocator::of(chosen).set_budget(std::strtoll(budget, nullptr, 10));
  }
  return &chosen;
}

double probed_host_pace(const Routine& routine, double work) {
  static Routine shared{"dgemm"};
  Routine& product = routine_for(shared, routine.real);
  const int n = std::min(kLargestProbe, static_cast<int>(std::cbrt(work / 200)));
  const double one = 1;
  const std::vector<double> a(static_cast<std::size_t>(n) * n, one);
  std::vector<double> c(a.size());
  const auto multiply = [&] {
    call_real(product, "N", "N", &n, &n, &n, &one, a.data(), &n, a.data(), &n, &one, c.data(), &n);
  };
  return std::min(seconds_of(multiply), seconds_of(multiply)) / (2.0 * n * n * n);
}

// The usual pace is that of cards with fast doubles. On any other it depends on the residue engine
// as much as on the card, so it is timed.
void start_device() {
  has_started = true;
  device = started_device();
  if (device == nullptr || is_forced || device->info().has_fast_doubles()) return;
  constexpr double kOperationsPerMultiplyAdd = 2;
  device_pace = with_recovery([] {
                  return measured_pace({*device, DType::float64, Home::device});
                }) /
                kOperationsPerMultiplyAdd;
}

double modelled_seconds(const Problem& problem) {
  return kSecondsPerCall + problem.chain + problem.cells * kSecondsPerCell +
         problem.work * device_pace;
}

double expected_saving(const Routine& routine, const Problem& problem) {
  return problem.work * routine.host_pace - modelled_seconds(problem) * routine.device_factor;
}

// Null if the device is worth it. What it costs to begin must be repaid by this call, or by half of
// what earlier ones could have saved, since the script may end at any time.
const char* objection_of_cost(Routine& routine, const Problem& problem) {
  if (routine.host_pace == 0 && problem.work >= kLeastWorkToProbe) {
    routine.host_pace = probed_host_pace(routine, problem.work);
  }
  const double saving = expected_saving(routine, problem);
  if (saving <= 0) return "faster there";
  const double price =
      (has_started ? 0 : kStartSeconds) + (routine.has_used_device ? 0 : kFirstUseSeconds);
  if (saving + seconds_forgone / 2 >= price) {
    seconds_forgone = std::max(0.0, seconds_forgone - 2 * std::max(0.0, price - saving));
    return nullptr;
  }
  seconds_forgone += saving;
  return "not worth starting";
}

// A call that builds kernels is slow only once, so bad news is believed by degrees.
void learn(Routine& routine, const Problem& problem, double seconds) {
  if (!routine.has_used_device.exchange(true)) return;
  routine.device_factor = std::min(seconds / modelled_seconds(problem), 2 * routine.device_factor);
}

// Null if the device has done it.
const char* try_device(Routine& routine, const Problem& problem, const Attempt& attempt) {
  const std::lock_guard lock(device_mutex);
  const char* const none = "no device";
  try {
    if (has_started && (device == nullptr || !device->works())) return none;
    if (const char* objection = is_forced ? nullptr : objection_of_cost(routine, problem)) {
      return objection;
    }
    if (!has_started) start_device();
    if (device == nullptr) return none;
    if (!is_forced && expected_saving(routine, problem) <= 0) return "faster there";
    learn(routine, problem, seconds_of([&] {
            with_recovery([&] { return attempt({*device, DType::float64, Home::host}); })();
          }));
    return nullptr;
  } catch (const Declined& declined) {
    return declined.reason;
  } catch (const MemoryError&) {
    return "too large";
  } catch (const std::exception&) {
    return "device failed";
  }
}

// The script may load gpumat, or share the card, and neither would know of our idle blocks.
void give_back_memory() {
  const std::lock_guard lock(device_mutex);
  take_warnings();
  try {
    if (device != nullptr) Allocator::of(*device).empty_pool();
  } catch (const Error&) {
    device = nullptr;
  }
}

}  // namespace

double least_work = is_forced ? 0 : 2e7;

void place_call(Routine& routine, Problem problem, const Attempt& attempt,
                const std::function<void()>& on_host) {
  if (is_inside) return on_host();
  is_inside = true;
  const char* reason = "forked";
  const double seconds = seconds_of([&] {
    if (!is_in_child) {
      reason = try_device(routine, problem, attempt);
      give_back_memory();
    }
    if (reason != nullptr) routine.host_pace = seconds_of(on_host) / problem.work;
  });
  is_inside = false;
  report(routine, reason == nullptr ? "device" : "host",
         reason != nullptr ? reason
         : is_forced       ? "forced"
                           : "faster there",
         1, seconds);
}

}  // namespace gpumat::intercept
