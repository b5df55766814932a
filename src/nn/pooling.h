#pragma once

#include "nn/windows.h"

namespace gpumat {

// Padding is never the largest, and counts as zero in a mean.
enum class Pooling : std::uint8_t { mean, max };

Array pool(const Array& x, Pooling pooling, const Windows& windows, const Placement& where);

Array pool_gradient(const Array& x, const Array& gradient, Pooling pooling, const Windows& windows,
                    const Placement& where);

}  // namespace gpumat
