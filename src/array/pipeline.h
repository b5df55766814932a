#pragma once

#include <functional>
#include <vector>

#include "array/array.h"

namespace gpumat {

// Runs an operation that does not fit on the device as a series of steps that do. While the kernels
// of one step run, the tiles of the next go up and the results of the last come down. So the device
// holds two steps' worth.
class Pipeline {
 public:
  // Queues one step's kernels.
  using Step = std::function<void()>;

  // Keeps those of the operands on the device that are there and leave room for tiles, and moves
  // the others to the host. They must have been evaluated.
  Pipeline(Device& device, const std::vector<Array>& operands);

  // The bytes that tiles may take in all, and that one may take.
  Index room() const;
  Index largest_tile() const;

  // For work that streams, and takes this much of the room for each cell of a tile.
  Index cells_per_tile(Index bytes_per_cell) const;

  // Whether fetch() takes no room for it.
  static bool is_kept(const Array& x, DType type) {
    return x.buffer->is_pinned() && x.type() == type;
  }

  // Part of an Array on the device, in a type. Its values arrive before the next step runs.
  Array fetch(const Array& part, DType type);

  // Has a step's result copied into `place`, which is on the host.
  void deliver(const Array& tile, const Array& place);

  // `prepare` fetches what a step needs, and gives the step.
  void run(Index steps, Progress& progress, const std::function<Step(Index)>& prepare);

 private:
  struct Transfer {
    Array tile, on_host;
    Pin pin;
  };

  void transfer(const std::vector<Transfer>& uploads, const std::vector<Transfer>& downloads);

  Device& device_;
  std::vector<Pin> kept_;
  std::vector<Transfer> fetched_, delivered_;
};

}  // namespace gpumat
