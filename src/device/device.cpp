#include "device/device.h"

#include <map>

#include "core/error.h"
#include "core/profiler.h"
#include "core/progress.h"
#include "device/loop_guard.h"

namespace gpumat {
namespace {

constexpr Index kPreferredGroupSize = 256;

// A compute unit of a current GPU holds up to 2048 work-items at a time.
constexpr Index kGroupsPerUnit = 8;

// A flush starts a kernel while R goes on. For one that moves less, it costs more than it hides.
constexpr Index kLeastBytesToFlush = 1 << 22;

constexpr std::array<std::pair<DeferredWarning, const char*>, 5> kWarningMessages{{
    {kNansProduced, "NaNs produced"},
    {kIntegerOverflow, "NAs produced by integer overflow"},
    {kOutsideIntegerRange, "NAs introduced by coercion to integer range"},
    {kNotACount, "non-integer x, whose density is 0"},
    {kRoundedCount, "'k' must be integer, and was rounded"},
}};

// A CPU seldom fills its lanes with a kernel, as seconds_at_worst() assumes.
constexpr double kSlownessOfCpus = 32;

// In bytes a second, for the slowest of each kind of device.
double least_bandwidth(const DeviceInfo& device) {
  return device.kind == "cpu" ? 5e8 : device.shares_host_memory ? 1e10 : 1e11;
}

std::map<int, Device*> started;

Owned<cl_command_queue> new_queue(const DeviceInfo& device, cl_context context,
                                  cl_command_queue_properties properties = 0) {
  return create("starting the device", cl().CreateCommandQueue, context, device.id, properties);
}

double seconds_taken(const DeviceInfo& device, cl_event event) {
  check(cl().WaitForEvents(1, &event), "running a kernel");
  const auto moment = [event](cl_profiling_info which) {
    cl_ulong ticks = 0;
    cl().GetEventProfilingInfo(event, which, sizeof ticks, &ticks, nullptr);
    return ticks;
  };
  return device.seconds_per_tick *
         static_cast<double>(moment(CL_PROFILING_COMMAND_END) - moment(CL_PROFILING_COMMAND_START));
}

void check_start(const DeviceInfo& device, cl_int status) {
  if (status == CL_OUT_OF_RESOURCES || status == CL_INVALID_WORK_GROUP_SIZE) {
    throw KernelRefused(text(device.name, " cannot start a kernel: ", status_name(status)));
  }
  check(status, "starting a kernel");
}

cl_int drain(const DeviceInfo& device, cl_command_queue queue) {
  if (device.forgets_flushed_work) cl().EnqueueMarkerWithWaitList(queue, 0, nullptr, nullptr);
  return cl().Finish(queue);
}

}  // namespace

Device::Running::Running(const DeviceInfo& info, Owned<cl_context> started_context)
    : context(std::move(started_context)),
      queue(new_queue(info, context.get())),
      programs(info, context.get()),
      transfers(context.get(), queue.get()) {}

Device::Device(int index, const DeviceInfo& info)
    : index_(index),
      info_(info),
      group_size_(std::min(kPreferredGroupSize, next_power_of_two(info_.max_group_size + 1) / 2)) {
  if (is_forked() && index >= 0) check(kForked, "");
  if (index >= 0) starting_ = std::async(std::launch::async, new_context, std::cref(info));
}

// If the start fails, the next use tries again.
Device::Running& Device::finish_starting() {
  check_works();
  const Waiting waiting("starting the device");
  while (starting_.valid() &&
         starting_.wait_for(Waiting::kBetweenSigns) != std::future_status::ready) {
    waiting.go_on();
  }
  running_.emplace(info_, starting_.valid() ? starting_.get() : new_context(info_));
  return *running_;
}

void Device::settle() {
  if (starting_.valid() && !is_forked()) starting_.wait();
  if (running_) cl().Finish(queue());
}

Device& Device::at(int index) {
  auto found = started.find(index);
  if (found == started.end()) {
    found = started.emplace(index, new Device(index, device_catalogue().at(index))).first;
  }
  return *found->second;
}

Device& Device::absent() {
  static Device* const device = [] {
    auto* info = new DeviceInfo{};
    info->name = "the host";
    return new Device(-1, *info);
  }();
  return *device;
}

std::vector<Device*> Device::all_started() {
  std::vector<Device*> devices;
  devices.reserve(started.size());
  for (const auto& [index, device] : started) devices.push_back(device);
  return devices;
}

void Device::check_works() const {
  if (works()) return;
  if (is_forked()) check(kForked, "");
  throw DeviceError(text(info_.name,
                         " has stopped working. Objects that have a copy on the host can still be "
                         "read and saved. Restart R to use the device again."));
}

bool Device::notice_loss() {
  if (!works() || !is_running()) return false;
  cl().Finish(queue());  // which may still report the failure that led here
  lost_ = cl().Finish(queue()) != CL_SUCCESS;
  return lost_;
}

double Device::seconds_at_worst(double operations, DType type) const {
  // Multiply-adds in a cycle of one unit. Most cards have a token number of 64-bit lanes, and Intel
  // counts smaller units.
  const double usual = part_type(type) == DType::float64 ? 2 : 16;
  const double lanes = info_.has_fast_doubles()      ? 64
                       : info_.maker == Maker::intel ? usual / 2
                                                     : usual;
  return operations / (lanes * info_.compute_units * std::max(info_.clock_mhz, 300) * 1e6);
}

bool Device::shrink_groups(Index limit) {
  if (limit >= group_size_) return false;
  group_size_ = next_power_of_two(limit + 1) / 2;
  return true;
}

void Device::check_group_size(cl_kernel kernel, Index threads) const {
  std::size_t limit = 0;
  cl().GetKernelWorkGroupInfo(kernel, info_.id, CL_KERNEL_WORK_GROUP_SIZE, sizeof limit, &limit,
                              nullptr);
  if (limit == 0 || threads <= static_cast<Index>(limit)) return;
  throw GroupTooLarge(text(info_.name, " cannot start a kernel with ", threads,
                           " work-items in a group. It allows ", limit, "."),
                      index_, static_cast<Index>(limit));
}

Index Device::groups_to_fill() const { return info_.compute_units * kGroupsPerUnit; }

DType Device::supported(DType type) {
  if (part_type(type) != DType::float64 || info_.has_double) return type;
  if (!std::exchange(warned_of_float_, true)) {
    warn(text(info_.name, " has no double precision, so gpumat uses float on it."));
  }
  return is_complex(type) ? DType::complex64 : DType::float32;
}

template <class Enqueue>
void Device::submit(Index bytes, double seconds, const Enqueue& enqueue) {
  // An interrupt could not stop work that is in the queue already, so that is kept short.
  if (seconds_queued_ > longest_launch) {
    seconds_queued_ = 0;
    finish();
    if (Console* console = Console::here()) console->check_interrupt();
  }
  seconds_queued_ += std::max(seconds, static_cast<double>(bytes) / least_bandwidth(info_));
  if (!profiler::is_on()) {
    enqueue(queue(), nullptr);
    if (bytes >= kLeastBytesToFlush) check(cl().Flush(queue()), "starting a kernel");
    return;
  }
  if (!timed_queue_) timed_queue_ = new_queue(info_, context(), CL_QUEUE_PROFILING_ENABLE);
  finish();
  cl_event event = nullptr;
  enqueue(timed_queue_.get(), &event);
  const Owned<cl_event> owner(event);
  profiler::record(Phase::kernel, seconds_taken(info_, event), bytes);
}

void Device::launch(cl_kernel kernel, const Grid& grid, const std::vector<Argument>& arguments,
                    Index bytes) {
  // NVIDIA reports less than it allows, so it is asked only once it has refused.
  if (info_.nvidia_capability == 0) check_group_size(kernel, grid.threads);
  std::optional<LoopGuard> guard;
  if (cuts_loops_short(info_)) guard.emplace(context(), kernel);
  cl_uint position = guard ? 1 : 0;
  for (const Argument& argument : arguments) {
    check(cl().SetKernelArg(kernel, position++, argument.size(), argument.data()),
          "passing an argument to a kernel");
  }
  using Sizes = std::array<std::size_t, 2>;
  const auto items = [&](Index across, Index down) {
    return Sizes{static_cast<std::size_t>(grid.threads * across), static_cast<std::size_t>(down)};
  };
  const Layout groups = Layout::dense(grid.across, grid.down);
  const bool is_cpu = info_.kind == "cpu";
  const double seconds = grid.seconds * (is_cpu ? kSlownessOfCpus : 1);
  const Index share = ceil_div(groups.size(), static_cast<Index>(seconds / longest_launch) + 1);
  // A CPU has no watchdog, so no core need be idle.
  const Pieces slices(groups, std::max<Index>(share, is_cpu ? info_.compute_units : 1));
  const Index count = slices.count();
  std::optional<Progress> progress;
  if (count > 1) progress.emplace("computing", count);
  for (Index number = 0; number < count; number++) {
    if (progress && number > 0) progress->step();
    const Region slice = slices.region(number);
    submit(bytes / count, seconds / static_cast<double>(count),
           [&](cl_command_queue queue, cl_event* event) {
             const cl_int status = cl().EnqueueNDRangeKernel(
                 queue, kernel, 2, number == 0 ? nullptr : items(slice.row, slice.col).data(),
                 items(slice.rows, slice.cols).data(), items(1, 1).data(), 0, nullptr, event);
             if (status == CL_INVALID_WORK_GROUP_SIZE) check_group_size(kernel, grid.threads);
             check_start(info_, status);
           });
  }
  if (guard) guard->verify(info_, queue());
}

void Device::launch_whole(cl_kernel kernel, const std::vector<std::size_t>& global,
                          const std::vector<std::size_t>& local, Index bytes) {
  submit(bytes, 0, [&](cl_command_queue queue, cl_event* event) {
    check_start(info_, cl().EnqueueNDRangeKernel(
                           queue, kernel, global.size(), nullptr, global.data(),
                           local.empty() ? nullptr : local.data(), 0, nullptr, event));
  });
}

void Device::fill(cl_mem buffer, const void* element, DType type, Index count) {
  const Index bytes = count * size_of(type);
  submit(bytes, 0, [&](cl_command_queue queue, cl_event* event) {
    check(
        cl().EnqueueFillBuffer(queue, buffer, element, size_of(type), 0, bytes, 0, nullptr, event),
        "filling a matrix");
  });
}

void Device::finish() { check(drain(info_, queue()), "running queued work"); }

cl_command_queue Device::side_queue() {
  if (!side_queue_) side_queue_ = new_queue(info_, context());
  return side_queue_.get();
}

void Device::beside_kernels(const std::function<void()>& run_kernels,
                            const std::function<void(Transfers&)>& run_transfers) {
  if (!side_transfers_) side_transfers_.emplace(context(), side_queue());
  const auto transfer = [&] {
    const std::lock_guard lock(side_mutex_);  // the kernels' own work may be in tiles too
    try {
      run_transfers(*side_transfers_);
    } catch (...) {
      drain(info_, side_queue_.get());
      throw;
    }
    check(drain(info_, side_queue_.get()), "moving data");
  };
  // Only R's thread may call the profiler.
  const bool has_thread = workers_for(2) == 2 && !profiler::is_on();
  auto moving = std::async(has_thread ? std::launch::async : std::launch::deferred, transfer);
  run_kernels();
  check(cl().Flush(queue()), "starting a kernel");
  moving.get();
}

cl_mem Device::warning_flags() {
  if (!warning_flags_) {
    cl_int none = 0;
    warning_flags_ = create("allocating memory", cl().CreateBuffer, context(), CL_MEM_COPY_HOST_PTR,
                            sizeof none, &none);
  }
  return warning_flags_.get();
}

void Device::raise_deferred_warnings() {
  if (!std::exchange(warnings_expected_, false)) return;
  cl_int found = 0;
  const OpScope scope("warnings");
  const PhaseTimer timer(Phase::wait);
  check(cl().EnqueueReadBuffer(queue(), warning_flags(), CL_TRUE, 0, sizeof found, &found, 0,
                               nullptr, nullptr),
        "downloading");
  if (found != 0) warning_flags_.reset();
  for (const auto& [flag, message] : kWarningMessages) {
    if ((found & flag) != 0) warn(message, !warns_promptly);
  }
  if ((found & kInexactInteger) != 0) {
    throw TypeError(text(
        info_.name,
        " has no double precision, so a result lost whole numbers above 2^24, and has NA there. "
        "Write the constants as integers, such as 2L, or divide by 1 to accept rounding."));
  }
}

}  // namespace gpumat
