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
  // the others to the host. A file that leaves room is read whole, and so only once. The operands
  // must have been evaluated, unless they are streamed.
  Pipeline(Device& device, const std::vector<Array>& operands);

  // The bytes that tiles may take in all, and that one may take.
  Index room() const;
  Index largest_tile() const;

  // For work that streams, and takes this much of the room for each cell of a tile.
  Index cells_per_tile(Index bytes_per_cell) const;

  // The room that a cell of `x` takes to be fetched and to become that type.
  static Index bytes_per_cell(const Array& x, DType type);

  // Part of an Array on the device, in a type, unless it comes from a file: that keeps its own. Its
  // values arrive before the next step runs, and may be pending until then.
  Array fetch(const Array& part, DType type);

  // The same from any source.
  Array fetch(Transfers::Staging source, DType type, Index rows, Index cols);

  // Has a step's result copied into `place`, which is on the host, or handed to any sink.
  void deliver(const Array& tile, const HostView& place);
  void deliver(const Array& tile, const Array& place) { deliver(tile, place.on_host()); }
  void deliver(const Array& column_major, Transfers::Staging sink);

  // Outside run(): waits for what has been fetched.
  void flush();

  // `prepare` fetches what a step needs, and gives the step.
  void run(Index steps, Progress& progress, const std::function<Step(Index)>& prepare);

 private:
  struct Transfer {
    Pin pin;
    std::function<void(Transfers&, cl_mem)> move;
  };

  void take_on(const Array& operand, bool is_mostly_read, Index least_room);
  void transfer(const std::vector<Transfer>& uploads, const std::vector<Transfer>& downloads,
                const Step& meanwhile);

  Device& device_;
  std::vector<Pin> kept_;
  std::vector<Transfer> fetched_, delivered_;
};

}  // namespace gpumat
