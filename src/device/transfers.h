#pragma once

#include <array>

#include "core/host_view.h"
#include "core/parallel.h"
#include "device/opencl.h"

namespace gpumat {

// Moves matrices through a ring of pinned chunks, converting their type on the way. Drivers move
// pinned memory several times faster, but pinning a whole matrix costs more than it saves.
// Each worker thread has two chunks, and copies into or out of one while the other travels.
class Transfers {
 public:
  Transfers(cl_context context, cl_command_queue queue) : context_(context), queue_(queue) {}

  // Fills or empties a dense chunk that stands for a piece of the matrix. Threads call it at once,
  // so it must not call R.
  using Staging = std::function<void(const Region& piece, const HostView& chunk)>;

  // Fills a buffer with a dense matrix of `type`. The host's memory is free again on return.
  void upload(const HostView& from, cl_mem to, DType type);
  void upload(const Staging& fill, cl_mem to, DType type, const Layout& dense);

  // Moves only the cells of `layout`, which must have a unit stride or be a single line.
  void download(cl_mem from, DType type, const Layout& layout, const HostView& to);
  void download(cl_mem from, DType type, const Layout& column_major, const Staging& take);

 private:
  struct Chunk {
    Owned<cl_mem> buffer;
    void* data = nullptr;
    Owned<cl_event> in_flight;

    void await();
  };
  using Lane = std::array<Chunk, 2>;

  Chunk& free_chunk(int worker, Index turn);
  void start_reading(Chunk& chunk, cl_mem from, DType type, const Layout& piece);

  cl_context context_;
  cl_command_queue queue_;
  std::array<Lane, kMaxWorkers> lanes_;
  Index uploads_ = 0;  // alternates the first chunk, so that small uploads need not wait
};

}  // namespace gpumat
