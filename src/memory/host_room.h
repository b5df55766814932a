#pragma once

#include "memory/host_runtime.h"

namespace gpumat {

// Makes sure that the host can give this much more, by collecting if need be, or else throws
// MemoryError. Linux grants memory that it lacks, and kills the process that touches it.
void reserve_on_host(Index bytes);

// The system does not count new memory until it is written, so later requests must.
void note_unwritten(const std::shared_ptr<HostMemory>& memory, Index bytes);

}  // namespace gpumat
