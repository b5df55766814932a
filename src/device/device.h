#pragma once

#include <cstring>
#include <vector>

#include "device/catalogue.h"
#include "device/programs.h"
#include "device/transfers.h"

namespace gpumat {

// A launch of across x down work-groups, each a line of `threads` work-items.
struct Grid {
  Index threads;
  Index across;
  Index down = 1;
};

// A kernel's argument: a cl_mem or a number, whose C++ type must match the parameter's.
class Argument {
 public:
  template <class T>
  Argument(T value) : size_(sizeof value) {  // NOLINT(bugprone-sizeof-expression): cl_mem
    static_assert(std::is_scalar_v<T> && !std::is_same_v<T, bool>);
    std::memcpy(&bits_, &value, size_);
  }

  std::size_t size() const { return size_; }
  const void* data() const { return &bits_; }

 private:
  std::uint64_t bits_ = 0;
  std::size_t size_;
};

// What a kernel found that base R would warn of. Kernels set these bits in Device::cautions().
enum Caution : std::uint8_t {
  kNoCaution = 0,
  kNansProduced = 1,
  kIntegerOverflow = 2,
  kOutsideIntegerRange = 4,
};

// A started device: its context and its in-order queue.
class Device {
 public:
  // Starts entry `index` of the catalogue at first use. Devices last as long as the process,
  // because finalizers may run at any time and drivers may be gone when static objects die.
  static Device& at(int index);

  // Waits for every started device, whatever its state.
  static void drain_all() noexcept;

  int index() const { return index_; }
  const DeviceInfo& info() const { return info_; }
  cl_context context() const { return context_.get(); }
  cl_command_queue queue() const { return queue_.get(); }
  Programs& programs() { return programs_; }
  Transfers& transfers() { return transfers_; }

  // The size of work-group for kernels that have no shape of their own: a power of two.
  Index group_size() const { return group_size_; }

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
  void fill(cl_mem buffer, const void* element, DType type, Index count);
  void finish();

  // Asking after every kernel would stall the queue. So cautions gather on the device, and become
  // warnings when the host next waits for it anyway, if a kernel that can set any has run.
  cl_mem cautions();
  void expect_cautions(int possible) { cautions_expected_ |= possible != 0; }
  void warn_of_cautions();

 private:
  explicit Device(int index);

  Owned<cl_command_queue> new_queue(cl_command_queue_properties properties = 0) const;

  // Has `enqueue` put one command in a queue, and times it if the profiler is on.
  template <class Enqueue>
  void submit(Index bytes, const Enqueue& enqueue);

  int index_;
  const DeviceInfo& info_;
  Owned<cl_context> context_;
  Owned<cl_command_queue> queue_;
  Owned<cl_command_queue> timed_queue_;  // apart, because timing slows every launch
  Programs programs_;
  Transfers transfers_;
  Index group_size_;
  Owned<cl_mem> cautions_;
  bool cautions_expected_ = false;
  bool warned_of_float_ = false;
};

}  // namespace gpumat
