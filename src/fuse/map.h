#pragma once

#include "fuse/expression.h"

namespace gpumat {

// The values of an expression: on the device if they fit beside its inputs, or else on the host.
Array computed(const Expression& expression);

}  // namespace gpumat
