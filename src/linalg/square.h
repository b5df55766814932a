#pragma once

#include "work/work.h"

namespace gpumat {

// The largest square of work-items that a work-group can be. Each takes 4 x 4 cells of a tile.
struct Square {
  explicit Square(const Device& device) {
    while (4 * threads() <= device.group_size()) span *= 2;
  }

  Index threads() const { return span * span; }
  Index side() const { return 4 * span; }  // of the tile

  cl_kernel kernel(const Work& like, const char* name, const char* file) const {
    return like.kernel(name, file, threads(), Defines().set("SPAN", span));
  }

  Index span = 1;
};

}  // namespace gpumat
