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

  ProgramSpec program(const char* file, DType type, Defines defines = {}) const {
    return strided_program(file, type, threads(), defines.set("SPAN", span));
  }

  Index span = 1;
};

}  // namespace gpumat
