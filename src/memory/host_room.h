#pragma once

#include "core/layout.h"

namespace gpumat {

// Makes sure that the host can give this much more, by collecting if need be, or else throws
// MemoryError. Linux grants memory that it lacks, and kills the process that touches it.
void reserve_on_host(Index bytes);

}  // namespace gpumat
