#pragma once

// Facts about values on the device that a replay takes for granted, so that it need not wait for
// them one by one. They are read together, before anything that could not be taken back.

#include <functional>
#include <vector>

#include "array/array.h"

namespace gpumat {

class Assumptions {
 public:
  // That one logical cell has this value. A condition decides which code runs, while the steps
  // after a mere check see only NA if that fails.
  void add_check(const Array& fact, bool value, std::function<void()> if_confirmed = {});
  void add_condition(const Array& fact, bool value);

  // That `x` has no missing or infinite cell.
  void add_finite(const Array& x);

  bool are_open() const { return !facts_.empty(); }
  bool have_a_condition() const { return has_condition_; }

  // Waits once for each device, and forgets them if they hold.
  bool hold();

 private:
  struct Fact {
    Array cell;
    bool value;
    std::function<void()> if_confirmed;
  };

  bool hold_on(Device& device) const;

  std::vector<Fact> facts_;
  bool has_condition_ = false;
};

}  // namespace gpumat
