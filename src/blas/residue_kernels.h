#pragma once

// The residue engine's work on the device.

#include "blas/residue_plan.h"

namespace gpumat {

// The most device memory that the next function takes.
Index panel_scratch(const Product& panel);

// The longest k whose sums fit the kernels' integers.
inline constexpr Index kDeepestPanel = 32768;

// Computes the cells that can be certified, and gives the others. Of a symmetric product it does
// only the zones on and above the diagonal. Throws KernelRefused before it has changed any cell.
std::vector<Region> multiply_panel(const Product& panel);

// Copies the upper triangle of the result to the lower.
void mirror_result(const Product& product);
ProgramSpec mirroring_program(const Product& product);

}  // namespace gpumat
