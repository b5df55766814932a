#pragma once

#include "work/work.h"

namespace gpumat {

// A stretch of a tridiagonal matrix's diagonal, solved: its values in any order, and the first and
// last rows of their vectors.
struct Part {
  Index first, size;
  std::vector<double> values, top_row, bottom_row;
};

// Merges each pair of neighbours, which `below` couples. The host deflates, and the device solves
// the secular equations. The rows of a merged part's diagonal block of `mixtures`, if that is
// given, say how its vectors mix those of its halves.
std::vector<Part> merge_pairs(const std::vector<Part>& parts, const std::vector<double>& below,
                              const Placement& where, const Work* mixtures);

[[noreturn]] void refuse_unconverged();

}  // namespace gpumat
