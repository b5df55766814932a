#include "array/random.h"

#include "array/pipeline.h"
#include "core/profiler.h"

namespace gpumat {

Array random_matrix(const Placement& where, Index rows, Index cols, Distribution distribution,
                    const RandomKey& key) {
  const OpScope scope("random");
  Device& device = where.device;
  const auto draw = [&](const Array& x, Index first) {
    const Pin pin(x.buffer);
    device.launch_per_item(
        device.programs().kernel("draw", {"random.cl"}, Defines().set("T", where.type)), x.size(),
        {pin.memory(), first, x.size(), key[0], key[1],
         cl_int{distribution == Distribution::normal}},
        x.bytes());
    return x;
  };
  Array x = uninitialised(where, rows, cols);
  if (x.size() == 0) return x;
  if (fits_alone(x)) return draw(x, 0);

  x.buffer->write_on_host();
  Pipeline pipeline(device, {});
  const Pieces pieces(x.layout, pipeline.cells_per_tile(2 * Index{size_of(where.type)}));
  Progress progress(pieces.count());
  pipeline.run(pieces.count(), progress, [&](Index number) {
    return [&, place = x.block(pieces.region(number))] {
      const Array tile = uninitialised(where, place.rows(), place.cols());
      pipeline.deliver(draw(tile, place.layout.offset), place);
    };
  });
  return x;
}

}  // namespace gpumat
