#pragma once

#include <memory>

#include "device/system.h"
#include "memory/host_room.h"

namespace gpumat {

// Undefined doubles on the host, for one operation. They are not on R's heap, where a request of
// this size would set off a full collection.
inline std::unique_ptr<double[]> host_scratch(Index count) {
  const Index bytes = count * Index{sizeof(double)};
  reserve_on_host(bytes);
  std::unique_ptr<double[]> scratch(new double[count]);
  system::advise_large_pages(scratch.get(), bytes);
  return scratch;
}

}  // namespace gpumat
