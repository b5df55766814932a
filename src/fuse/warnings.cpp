#include "fuse/warnings.h"

#include "fuse/reduce.h"

namespace gpumat {
namespace {

// A larger result stays pending, since the program may count on its never existing.
constexpr Index kShareOfBudgetToKeep = 4;

const Expression* step_that_may_warn(const Term& term) {
  const auto* array = std::get_if<Array>(&term);
  const auto* step =
      array == nullptr ? nullptr : dynamic_cast<const Expression*>(array->buffer->recipe());
  return step != nullptr && step->holds_a_warning ? step : nullptr;
}

void silence(const Term& term) {
  const Expression* step = step_that_may_warn(term);
  if (step == nullptr) return;
  step->holds_a_warning = false;
  step->has_warned = true;
  std::for_each(step->arguments.begin(), step->arguments.end(), silence);
}

void run_for_warnings(const Term& term) {
  const Expression* step = step_that_may_warn(term);
  if (step == nullptr) return;
  const Array whole{std::get<Array>(term).buffer, Layout::dense(step->rows, step->cols)};
  if (whole.bytes() <= Allocator::of(whole.device()).budget() / kShareOfBudgetToKeep) {
    return evaluate(whole);
  }
  reduce("max", map("is.na", {whole}, whole), Along::all, false);
  silence(term);
}

}  // namespace

bool holds_a_warning(const Term& term) { return step_that_may_warn(term) != nullptr; }

PromptWarnings::PromptWarnings(Device& device, bool may_warn, const std::vector<Term>& inputs) {
  if (!may_warn || device.warns_promptly || !is_warning_awaited()) return;
  std::for_each(inputs.begin(), inputs.end(), run_for_warnings);
  device.raise_deferred_warnings();
  device_ = &device;
  device.warns_promptly = true;
}

PromptWarnings::~PromptWarnings() {
  if (device_ != nullptr) device_->warns_promptly = false;
}

Array PromptWarnings::raised_by(Array result) const {
  if (device_ != nullptr) {
    run_for_warnings(result);
    device_->raise_deferred_warnings();
  }
  return result;
}

}  // namespace gpumat
