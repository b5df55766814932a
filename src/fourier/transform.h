#pragma once

#include "array/array.h"

namespace gpumat {

// The discrete Fourier transform along the middle axis of `x`, whose cells in R's order are inner x
// length x the rest. As in R, the inverse is not divided by the length. The result is one complex
// column. Throws MemoryError if not even one line fits the device.
Array fourier_transform(const Array& x, Index inner, Index length, bool is_inverse);

}  // namespace gpumat
