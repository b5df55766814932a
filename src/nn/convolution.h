#pragma once

// Cross-correlation and its gradients. A filter has a row for each channel of the output.

#include "nn/windows.h"

namespace gpumat {

Array convolve(const Array& x, const Array& filter, const Windows& windows, const Placement& where);

Array data_gradient(const Array& filter, const Array& gradient, const Windows& windows,
                    const Placement& where);

Array filter_gradient(const Array& x, const Array& gradient, const Windows& windows,
                      const Placement& where);

}  // namespace gpumat
