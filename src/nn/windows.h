#pragma once

#include <array>
#include <functional>
#include <vector>

#include "work/work.h"

namespace gpumat {

// How a window slides over images. Each pair is down and across. A batch is a matrix with an image
// to a row, whose channel changes slowest and whose width changes fastest.
struct Windows {
  using Pair = std::array<Index, 2>;

  Index channels;
  Pair size, window, stride, padding;

  Index out(int axis) const {
    return (size[axis] + 2 * padding[axis] - window[axis]) / stride[axis] + 1;
  }
  Index pixels() const { return size[0] * size[1]; }
  Index out_pixels() const { return out(0) * out(1); }
  Index taps() const { return window[0] * window[1]; }

  // As WINDOW_PARAMETERS in inst/kernels/windows.cl.
  std::vector<Argument> arguments(Index images) const;
};

// Gets the same rows of each batch, dense and pinned, and gives a matrix.
using BatchWork = std::function<Array(const std::vector<Work>& batches)>;

// The result has a row for each image. The images go a few at a time if they do not all fit.
Array for_each_image(const std::vector<Array>& batches, const Placement& where, Index cols,
                     const BatchWork& work);

// The same, but the results for all the images are added up.
Array sum_over_images(const std::vector<Array>& batches, const Placement& where, Index rows,
                      Index cols, const BatchWork& work);

}  // namespace gpumat
