#pragma once

// Reading chosen lines of a streamed matrix, from the blocks that hold them.

#include "index/selection.h"

namespace gpumat {

// What a picked cell takes of the device, for the lists of where it comes from and goes to.
constexpr Index kListBytes = 2 * sizeof(Index);

// As much of `x` as so many picks may need, by which a Pipeline knows whether to read it whole.
Array as_much_as(const Array& x, Index rows, Index cols);

// As picked_lines(), but read at once, through a Pipeline of its own.
Array picked_now(const Array& x, const Offsets& rows, const Offsets& cols);

}  // namespace gpumat
