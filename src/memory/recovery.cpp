#include "memory/recovery.h"

namespace gpumat {
namespace {

// Enough halvings to get from any card's size to a few kilobytes.
constexpr int kMaxShortages = 28;

// A shortage while next to nothing is held says little. The budget stops here on its way down.
constexpr Index kModestBudget = Index{64} << 20;

// Tiles smaller than this would take longer than an error is worth.
constexpr Index kLeastBudget = Index{4} << 10;

}  // namespace

bool Recovery::allows_retry_after(const Error& error) {
  if (const auto* refusal = dynamic_cast<const GroupTooLarge*>(&error)) {
    return Device::at(refusal->device).shrink_groups(refusal->limit);
  }
  bool newly_lost = false;
  for (Device* device : Device::all_started()) {
    if (dynamic_cast<const KernelRefused*>(&error) != nullptr && device->is_running()) {
      device->programs().forget_refusals();
    }
    if (dynamic_cast<const DeviceError*>(&error) != nullptr) newly_lost |= device->notice_loss();
  }
  // Without the device, the operation either works from the host's copy or says what is gone.
  if (newly_lost) return true;
  return dynamic_cast<const DriverShortage*>(&error) != nullptr && plan_lower_budget();
}

// Gives up an eighth of what was held at first, then a quarter, and then half at a time.
bool Recovery::plan_lower_budget() {
  if (short_one_ == nullptr) {
    short_one_ = Allocator::latest;
    if (short_one_ == nullptr) return false;
    first_budget_ = short_one_->budget();
  }
  const Index held = std::min(short_one_->budget(), std::max(short_one_->demand(), kModestBudget));
  next_budget_ = held - held / std::max(2, 8 >> shortages_);
  return ++shortages_ <= kMaxShortages && next_budget_ >= std::min(kLeastBudget, first_budget_ / 2);
}

void Recovery::prepare() {
  if (short_one_ == nullptr) return;
  short_one_->empty_pool();
  short_one_->set_budget(next_budget_);
}

void Recovery::succeed() {
  if (short_one_ == nullptr) return;
  warn(text(short_one_->device().info().name,
            " ran out of memory early, perhaps because of another program. The budget is now ",
            format_bytes(static_cast<double>(next_budget_)), ", and was ",
            format_bytes(static_cast<double>(first_budget_)), ". gpuMemoryLimit() can raise it."));
  short_one_ = nullptr;
}

Recovery::~Recovery() {
  if (short_one_ != nullptr) short_one_->restore_budget(first_budget_);
}

}  // namespace gpumat
