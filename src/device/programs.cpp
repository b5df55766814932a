#include "device/programs.h"

#include <fstream>

#include "core/profiler.h"
#include "core/progress.h"
#include "device/loop_guard.h"

namespace gpumat {
namespace {

// A script that loses less than the first to a stand-in starts no builder. The second is about what
// a build takes.
constexpr double kLossWorthAnOrder = 100;
constexpr double kLossWorthAWait = 3e5;

// A program that takes longer did not come from the driver's cache.
constexpr double kMostCachedSeconds = 0.15;

// A builder that takes longer is taken to have hung.
constexpr double kMostDeliverySeconds = 20;

constexpr const char* kBuilding = "building kernels for this device";

const std::string& kernel_file(std::string_view file) {
  static auto& files = *new std::unordered_map<std::string, std::string>;
  const std::string path = text(Programs::installation, "/kernels/", file);
  const auto found = files.find(path);
  if (found != files.end()) return found->second;
  std::ifstream in(path);
  if (!in) throw DeviceError(text("Cannot read ", path, ". Install gpumat again."));
  return files[path] = text(in.rdbuf());
}

// A kernel keeps its program alive.
cl_program program_of(cl_kernel kernel) {
  cl_program program = nullptr;
  check(cl().GetKernelInfo(kernel, CL_KERNEL_PROGRAM, sizeof(cl_program), &program, nullptr),
        "loading a kernel");
  return program;
}

}  // namespace

cl_kernel Programs::kernel(const char* name, const ProgramSpec& spec) {
  Entry& entry = entry_of(spec);
  const auto found = entry.kernels.find(name);
  if (found != entry.kernels.end()) return found->second.get();
  if (!entry.refusal.empty()) throw KernelRefused(entry.refusal);
  try {
    Owned<cl_kernel> kernel =
        entry.kernels.empty()
            ? compiler_.kernel_of(obtain(entry, text_of(spec, name)).get(), name)
            : compiler_.kernel_of(program_of(entry.kernels.begin()->second.get()), name);
    return entry.kernels.emplace(name, std::move(kernel)).first->second.get();
  } catch (const KernelRefused& refusal) {
    entry.refusal = refusal.what();
    throw;
  }
}

void Programs::foresee(const ProgramSpec& spec) {
  Entry& entry = entry_of(spec);
  if (!is_at_hand(entry, spec)) order(entry, spec, true);
}

bool Programs::lets_stand_in(const ProgramSpec& special, double lost_microseconds) {
  if (forces_stand_ins) return *forces_stand_ins;
  Entry& entry = entry_of(special);
  if (is_at_hand(entry, special)) return false;
  entry.lost_microseconds += lost_microseconds;
  if (entry.lost_microseconds >= kLossWorthAnOrder && lost_microseconds < kLossWorthAWait) {
    order(entry, special, false);
  }
  // While a builder is on its way, the losses so far are no reason to wait.
  const bool is_coming = entry.order && !entry.order->is_delivered_within({}) && is_building();
  return (is_coming ? lost_microseconds : entry.lost_microseconds) < kLossWorthAWait;
}

bool Programs::is_first_of(std::string job) { return jobs_seen_.insert(std::move(job)).second; }

void Programs::forget_all() {
  entries_.clear();
  jobs_seen_.clear();
}

void Programs::forget_refusals() {
  for (auto& [key, entry] : entries_) entry.refusal.clear();
}

Programs::Entry& Programs::entry_of(const ProgramSpec& spec) {
  key_ = spec.defines.options();
  for (const Source& part : spec.sources) key_.append(" ").append(part.name);
  return entries_[key_];
}

ProgramText Programs::text_of(const ProgramSpec& spec, std::string_view name) const {
  std::string source = kernel_file("prelude.cl");
  if (device_.has_double) source += kernel_file("prelude_fp64.cl");
  const bool needs_guards = cuts_loops_short(device_);
  if (needs_guards) source += kernel_file("loop_guard.cl");
  for (const Source& part : spec.sources) {
    source += part.is_file ? kernel_file(part.text) : part.text;
  }
  return {std::string(name), needs_guards ? with_loop_guards(source) : source,
          spec.defines.options()};
}

bool Programs::is_at_hand(Entry& entry, const ProgramSpec& spec) {
  if (!entry.kernels.empty() || !entry.refusal.empty()) return true;
  if (entry.order) {
    if (!entry.order->is_delivered_within({})) return false;
    const Builders::Delivery& delivery = entry.order->delivery.get();
    return !delivery.binary.empty() || !delivery.refusal.empty();
  }
  if (!entry.mark) entry.mark = BuildRecord::mark_of(device_, text_of(spec, ""));
  return record().has(*entry.mark);
}

void Programs::order(Entry& entry, const ProgramSpec& spec, bool is_urgent) {
  if (std::exchange(entry.was_ordered, true)) return;
  if (!builders_) builders_.emplace(device_, installation + "/builder/gpumat-builder", record());
  entry.order = builders_->place(text_of(spec, text("in ", spec.sources.back().text)),
                                 entry.mark.value_or(0), is_urgent);
}

Owned<cl_program> Programs::obtain(Entry& entry, const ProgramText& program) {
  const BuildRecord::Mark mark = BuildRecord::mark_of(device_, program);
  const bool should_be_cached = record().has(mark);
  if (Owned<cl_program> delivered = take_delivery(entry, program.name)) return delivered;
  const Waiting waiting(kBuilding);
  const Clock::time_point start = Clock::now();
  Owned<cl_program> built = compiler_.build(program);
  // If the cache has been emptied, the record would cause one wait after another. The first build
  // says nothing of that, since it loads the compiler.
  const bool is_telling = std::exchange(has_built_, true) && should_be_cached;
  if (is_telling && seconds_since(start) > kMostCachedSeconds) record().clear();
  record().add(mark);
  return built;
}

// Null if building it here is quicker, or the only way.
Owned<cl_program> Programs::take_delivery(Entry& entry, std::string_view name) {
  const std::shared_ptr<Builders::Order> order = std::move(entry.order);
  if (!order || !builders_ || builders_->withdraw(order)) return nullptr;
  const OpScope scope("builder");
  const Waiting waiting(kBuilding);
  for (const Clock::time_point start = Clock::now();
       !order->is_delivered_within(Waiting::kBetweenSigns); waiting.go_on()) {
    if (seconds_since(start) > kMostDeliverySeconds) return nullptr;
  }
  const Builders::Delivery& delivery = order->delivery.get();
  if (!delivery.refusal.empty()) throw KernelRefused(delivery.refusal);
  if (delivery.binary.empty()) return nullptr;
  try {
    return compiler_.from_binary(delivery.binary, name);
  } catch (const DeviceError&) {
    return nullptr;  // a driver need not take its own binaries back
  }
}

BuildRecord& Programs::record() {
  if (is_forked()) check(kForked, "");  // a builder's thread may have held its lock
  if (record_) return *record_;
  const bool has_stand_ins = device_.kind == "gpu" || Builders::usual_count(device_) > 0;
  return record_.emplace(has_stand_ins ? std::filesystem::u8path(record_file) : "");
}

}  // namespace gpumat
