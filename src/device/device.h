#pragma once

#include <cstring>
#include <functional>
#include <future>
#include <mutex>
#include <vector>

#include "device/catalogue.h"
#include "device/programs.h"
#include "device/transfers.h"
#include "device/tuning.h"

namespace gpumat {

// A launch of across x down work-groups, each a line of `threads` work-items. If it might outlast a
// display's watchdog it runs in slices, so a kernel that gives `seconds` finds its place by
// GROUP_*.
struct Grid {
  Index threads;
  Index across;
  Index down = 1;
  double seconds = 0;  // from Device::seconds_at_worst()
};

// A kernel's argument: a cl_mem or a number, whose C++ type must match the parameter's.
class Argument {
 public:
  template <class T>
  Argument(T value) : size_(sizeof value) {  // NOLINT(bugprone-sizeof-expression): cl_mem
    static_assert(std::is_scalar_v<T> && !std::is_same_v<T, bool>);
    std::memcpy(bits_.data(), &value, size_);
  }

  Argument(const AnyCell& cell, DType type) : bits_(cell), size_(size_of(type)) {}

  std::size_t size() const { return size_; }
  const void* data() const { return &bits_; }

 private:
  AnyCell bits_{};
  std::size_t size_;
};

// What a kernel found that base R would warn of. Kernels set these bits in Device::warning_flags().
enum DeferredWarning : std::uint8_t {
  kNoWarning = 0,
  kNansProduced = 1,
  kIntegerOverflow = 2,
  kOutsideIntegerRange = 4,
  kInexactInteger = 8,  // an error, since base R would have had the answer
  kNotACount = 16,
  kRoundedCount = 32,
};

// A started device: its context and its in-order queue.
class Device {
 public:
  // Entry `index` of the catalogue. At first use it begins to start, on a thread, and whatever then
  // needs its driver waits for that. Devices last as long as the process, because finalizers may
  // run at any time and drivers may be gone when static objects die.
  static Device& at(int index);

  // Stands for no device, and never works. Loaded objects are on it until they are computed with.
  static Device& absent();

  static std::vector<Device*> all_started();

  // Under the 2 s after which Windows resets a card, with a margin. Tests shorten it.
  static inline double longest_launch = 0.5;

  int index() const { return index_; }
  const DeviceInfo& info() const { return info_; }
  cl_context context() { return running().context.get(); }
  cl_command_queue queue() { return running().queue.get(); }
  Programs& programs() { return running().programs; }
  Transfers& transfers() { return running().transfers; }
  Tuning& tuning() { return tuning_; }

  bool works() const { return index_ >= 0 && !lost_ && !is_forked(); }
  void check_works() const;
  bool is_running() const { return running_.has_value(); }

  // For the end of the process: leaves the driver with nothing to do, whatever its state.
  void settle();

  // Asks the driver whether the context has died, and tells if that is news.
  bool notice_loss();
  bool is_lost() const { return lost_; }

  // How long so many multiply-adds take on the slowest device with these units and this clock.
  double seconds_at_worst(double operations, DType type) const;

  // The size of work-group for kernels that have no shape of their own: a power of two.
  Index group_size() const { return group_size_; }

  // After a kernel has allowed no more than `limit`. False if that changes nothing.
  bool shrink_groups(Index limit);

  // How many such groups it takes to keep the whole device busy.
  Index groups_to_fill() const;

  // The type itself, or float in place of a double that the device lacks, with one warning.
  DType supported(DType type);

  // `bytes` is the least memory traffic that the launch needs, for the profile.
  void launch(cl_kernel kernel, const Grid& grid, const std::vector<Argument>& arguments,
              Index bytes);
  // For a kernel with a work-item for each of `items`, which ignores any beyond them.
  void launch_per_item(cl_kernel kernel, Index items, const std::vector<Argument>& arguments,
                       Index bytes) {
    launch(kernel, {group_size_, ceil_div(items, group_size_)}, arguments, bytes);
  }
  // For a kernel that has its arguments, and cannot be sliced. An empty `local` is the driver's.
  void launch_whole(cl_kernel kernel, const std::vector<std::size_t>& global,
                    const std::vector<std::size_t>& local, Index bytes);
  void fill(cl_mem buffer, const void* element, DType type, Index count);
  void finish();

  // Queues kernels, and waits for transfers whose buffers they do not use. Those have a thread of
  // their own, since an engine may wait for its first kernels before it queues the rest.
  void beside_kernels(const std::function<void()>& run_kernels,
                      const std::function<void(Transfers&)>& run_transfers);
  cl_command_queue side_queue();

  // Asking after every kernel would stall the queue. So flags gather on the device, and become
  // warnings when the host next waits for it anyway, if a kernel that can set any has run.
  cl_mem warning_flags();
  void expect_warnings(int possible) { warnings_expected_ |= possible != 0; }
  void raise_deferred_warnings();

  // Whether the flags are those of the running operation, and not of earlier ones.
  bool warns_promptly = false;

 private:
  // What a device has once it has started.
  struct Running {
    Running(const DeviceInfo& info, Owned<cl_context> context);

    Owned<cl_context> context;
    Owned<cl_command_queue> queue;
    Programs programs;
    Transfers transfers;
  };

  Device(int index, const DeviceInfo& info);

  Running& running() { return running_ ? *running_ : finish_starting(); }
  Running& finish_starting();

  void check_group_size(cl_kernel kernel, Index threads) const;

  // Has `enqueue` put one command in a queue, and times it if the profiler is on.
  template <class Enqueue>
  void submit(Index bytes, double seconds, const Enqueue& enqueue);

  int index_;
  const DeviceInfo& info_;
  std::future<Owned<cl_context>> starting_;
  std::optional<Running> running_;
  Owned<cl_command_queue> timed_queue_;  // apart, because timing slows every launch
  Owned<cl_command_queue> side_queue_;
  std::optional<Transfers> side_transfers_;
  std::mutex side_mutex_;
  Tuning tuning_;
  Index group_size_;
  Owned<cl_mem> warning_flags_;
  double seconds_queued_ = 0;  // at worst, since the last finish()
  bool warnings_expected_ = false;
  bool warned_of_float_ = false;
  bool lost_ = false;
};

}  // namespace gpumat
