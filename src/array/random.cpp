#include "array/random.h"

#include "core/profiler.h"

namespace gpumat {

Array random_matrix(const Placement& where, Index rows, Index cols, Distribution distribution,
                    const RandomKey& key) {
  const OpScope scope("random");
  Array x = uninitialised(where, rows, cols);
  if (x.size() == 0) return x;
  const Pin pin(x.buffer);
  Device& device = where.device;
  device.launch_per_item(
      device.programs().kernel("draw", {"random.cl"}, Defines().set("T", where.type)), x.size(),
      {pin.memory(), x.size(), key[0], key[1], cl_int{distribution == Distribution::normal}},
      x.bytes());
  return x;
}

}  // namespace gpumat
