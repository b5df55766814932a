#pragma once

// The residue engine's moduli, and the tables that its kernels need of them.

#include <string>

namespace gpumat {

inline constexpr int kMostModuli = 16;

// Sizes of numbers are logarithms, in these parts of a bit.
inline constexpr int kTicksPerBit = 256;

// The largest size of a result that the first `count` moduli determine.
int capacity_of(int count);

// Kernel code with the tables for taking residues, of all the moduli.
const std::string& reducing_tables();

// Kernel code with the tables for undoing that, for each count of them in turn.
const std::string& rebuilding_tables();

}  // namespace gpumat
