#pragma once

#include <condition_variable>
#include <future>
#include <list>
#include <mutex>

#include "device/build_record.h"
#include "device/system_process.h"

namespace gpumat {

// Processes that build programs for one device, since NVIDIA's driver builds one at a time in each
// and stalls launches meanwhile. They start when there are orders, and end when there have been
// none for a while. Each has a thread here, which never calls the driver and is never waited for.
class Builders {
 public:
  // Both are empty if the builder died.
  struct Delivery {
    std::string binary, refusal;
  };

  struct Order {
    ProgramText program;
    BuildRecord::Mark mark;
    bool is_urgent;
    std::promise<Delivery> promise;
    std::shared_future<Delivery> delivery = promise.get_future();

    bool is_delivered_within(std::chrono::milliseconds time) const {
      return delivery.wait_for(time) == std::future_status::ready;
    }
  };

  // It must last as long as the process, and so must the record.
  Builders(const DeviceInfo& device, std::string executable, BuildRecord& record);

  // By the cores and the card's free memory. GPUMAT_BUILDERS overrides that.
  static int usual_count(const DeviceInfo& device);

  // Urgent orders go first. Null if there is no builder to be had.
  std::shared_ptr<Order> place(ProgramText program, BuildRecord::Mark mark, bool is_urgent);

  // Whether any order is still to be delivered.
  bool are_at_work();

  // False if a builder has begun on it.
  bool withdraw(const std::shared_ptr<Order>& order);

 private:
  void work();
  bool serve(const system::Child& builder);
  bool is_wanted();
  std::shared_ptr<Order> next_order();

  const system::Message greeting_;
  const system::Command command_;
  BuildRecord& record_;
  std::mutex mutex_, greeting_mutex_;
  std::condition_variable has_orders_;
  std::list<std::shared_ptr<Order>> waiting_;
  int most_;
  int alive_ = 0, busy_ = 0;
};

}  // namespace gpumat
