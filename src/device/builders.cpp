#include "device/builders.h"

#include <algorithm>
#include <cstdlib>
#include <thread>

#include "core/parallel.h"

namespace gpumat {
namespace {

constexpr int kMostBuilders = 6;
constexpr std::chrono::seconds kIdleLife{10};

// A builder's context takes about this much of the card, outside the budget. The budget leaves a
// tenth of the free memory, and the builders may have half of that.
constexpr Index kContextBytesPerUnit = Index{4} << 20;
constexpr Index kBuildersShareOfFree = 20;

}  // namespace

Builders::Builders(const DeviceInfo& device, std::string executable, BuildRecord& record)
    : greeting_{device.identity, device.driver},
      command_(std::move(executable)),
      record_(record),
      most_(usual_count(device)) {}

int Builders::usual_count(const DeviceInfo& device) {
  if (const char* setting = std::getenv("GPUMAT_BUILDERS")) {
    return static_cast<int>(std::clamp(std::strtol(setting, nullptr, 10), 0L, long{kMaxWorkers}));
  }
  // On a CPU they would take cores from the kernels.
  if (device.kind != "gpu") return 0;
  const Index affordable =
      free_memory(device) / kBuildersShareOfFree / (device.compute_units * kContextBytesPerUnit);
  return workers_for(std::min<Index>(affordable, kMostBuilders) + 1) - 1;
}

std::shared_ptr<Builders::Order> Builders::place(ProgramText program, BuildRecord::Mark mark,
                                                 bool is_urgent) {
  const std::lock_guard lock(mutex_);
  if (most_ <= 0) return nullptr;
  auto order = std::make_shared<Order>(Order{std::move(program), mark, is_urgent, {}});
  const auto yields = [&](const auto& other) { return is_urgent && !other->is_urgent; };
  waiting_.insert(std::find_if(waiting_.begin(), waiting_.end(), yields), order);
  if (alive_ < most_ && alive_ - busy_ < static_cast<int>(waiting_.size())) {
    try {
      std::thread(&Builders::work, this).detach();
      alive_++;
    } catch (const std::system_error&) {
      most_ = alive_;
    }
  }
  has_orders_.notify_one();
  return order;
}

bool Builders::withdraw(const std::shared_ptr<Order>& order) {
  const std::lock_guard lock(mutex_);
  const auto found = std::find(waiting_.begin(), waiting_.end(), order);
  if (found == waiting_.end()) return false;
  waiting_.erase(found);
  return true;
}

bool Builders::are_at_work() {
  const std::lock_guard lock(mutex_);
  return busy_ > 0 || (alive_ > 0 && !waiting_.empty());
}

void Builders::work() {
  const std::unique_ptr<system::Child> builder = system::Child::start(command_);
  if (builder && serve(*builder)) return;
  // One that failed is not replaced: the card may allow only one process.
  const std::lock_guard lock(mutex_);
  alive_--;
  most_--;
}

// False if the builder fails before it has run out of orders.
bool Builders::serve(const system::Child& builder) {
  const auto ask = [&](const system::Message& message) {
    return builder.send(message) ? builder.receive() : std::nullopt;
  };
  {
    // The driver makes contexts by turns, so those that are begun together are all ready last.
    const std::lock_guard turn(greeting_mutex_);
    if (!is_wanted()) return true;
    if (!ask(greeting_)) return false;
  }
  while (const std::shared_ptr<Order> order = next_order()) {
    const ProgramText& program = order->program;
    const auto reply = ask({program.name, program.source, program.options});
    const Delivery delivery =
        reply && reply->size() == 2 ? Delivery{(*reply)[0], (*reply)[1]} : Delivery{};
    if (!delivery.binary.empty()) record_.add(order->mark);
    order->promise.set_value(delivery);
    const std::lock_guard lock(mutex_);
    busy_--;
    if (!reply) return false;
  }
  return true;
}

// If the others have taken all the orders by its turn to start, the caller's builder ends.
bool Builders::is_wanted() {
  const std::lock_guard lock(mutex_);
  if (waiting_.empty()) alive_--;
  return !waiting_.empty();
}

// Null when it is time for the caller's builder to end.
std::shared_ptr<Builders::Order> Builders::next_order() {
  std::unique_lock lock(mutex_);
  if (!has_orders_.wait_for(lock, kIdleLife, [&] { return !waiting_.empty(); })) {
    alive_--;
    return nullptr;
  }
  std::shared_ptr<Order> order = std::move(waiting_.front());
  waiting_.pop_front();
  busy_++;
  return order;
}

}  // namespace gpumat
