#pragma once

#include <cstdint>

#include "core/layout.h"

namespace gpumat {

// Changes whenever one 8-byte word does, and for other changes all but once in 2^64.
std::uint64_t fingerprint(const void* data, Index bytes);

}  // namespace gpumat
