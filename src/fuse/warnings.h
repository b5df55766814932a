#pragma once

// Kernels flag what base R would warn of, and reading the flags means waiting for the device. So a
// step is asked at once only where a handler awaits its warnings. Any other step's arrive late.

#include <vector>

#include "fuse/expression.h"

namespace gpumat {

// Surrounds one step. Without a handler, or if the step cannot warn, it does nothing.
class PromptWarnings {
 public:
  // First has the `inputs` give their own warnings, which are not this step's.
  PromptWarnings(Device& device, bool may_warn, const std::vector<Term>& inputs);
  ~PromptWarnings();
  PromptWarnings(const PromptWarnings&) = delete;
  PromptWarnings& operator=(const PromptWarnings&) = delete;

  // Runs the step if it is pending, and gives `result` back.
  Array raised_by(Array result) const;

 private:
  Device* device_ = nullptr;
};

// Whether a step that the term still waits for may warn.
bool holds_a_warning(const Term& term);

}  // namespace gpumat
