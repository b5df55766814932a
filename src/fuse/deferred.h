#pragma once

#include "array/array.h"

namespace gpumat {

// A recipe that element-wise steps leave pending, because the kernel that takes in their chain may
// be able to make its cells too. Any other kernel has it evaluated, as with every recipe.
class Deferred : public Recipe {};

inline bool is_deferred(const Array& x) {
  return dynamic_cast<const Deferred*>(x.buffer->recipe()) != nullptr;
}

}  // namespace gpumat
