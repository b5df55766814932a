#pragma once

// What the residue engine decides on the host, from what the device has found of the operands.
// inst/kernels/residue_common.cl has the words.

#include <cstdint>
#include <vector>

#include "blas/engine.h"

namespace gpumat {

// The lines in a block, its values of k, and the side of a zone.
inline constexpr Index kResidueSide = 128;

constexpr Index blocks_of(Index lines) { return ceil_div(lines, kResidueSide); }

// A zone, by its blocks of `a` and `b`.
struct Slot {
  std::int32_t row, col;

  bool is_filler() const { return row < 0; }
};

// All the zones that a product needs, in the order in which kernels take them.
std::vector<Slot> all_slots(const Product& product);

// The worst of a block's lines.
struct BlockFindings {
  // The size of a norm once its line's values are whole. INT_MAX if the line has a value that is
  // not finite, or a norm near either end of the type's range.
  std::int32_t whole_ticks;
  std::int32_t zeros;  // of the lines that are not all zeros
  std::int32_t width;  // of those whole values, in bits
};

struct Findings {
  std::vector<BlockFindings> a, b;

  // For each slot, the least cell of the guard's product of magnitudes.
  std::vector<std::int32_t> least;
};

// The guard's magnitudes are in this many units to the norm of a line of k values.
double units_to_norm(Index k);

int most_moduli(DType type);

// How to compute a product so that every cell is within a plain loop's bound.
struct ResiduePlan {
  // Tests clear this, to show what the guard prevents.
  static inline bool is_guarded = true;

  // 0 if the values fit a byte. Then there is one plane, and its sums are the result.
  int moduli = 0;
  int a_ticks = 0, b_ticks = 0;  // what lines are scaled to, unless less makes them whole
  std::vector<Slot> slots;
  std::vector<Region> native;  // the cells that are left

  int planes() const { return std::max(moduli, 1); }
};

ResiduePlan plan_residues(const Product& product, const std::vector<Slot>& slots,
                          const Findings& findings);

}  // namespace gpumat
