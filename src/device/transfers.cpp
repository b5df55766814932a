#include "device/transfers.h"

#include "core/profiler.h"

namespace gpumat {
namespace {

// Large enough to hide the cost of a driver call, and small enough to pin in a moment.
constexpr Index kChunkBytes = Index{2} << 20;

HostView staged(void* data, DType type, const Layout& piece) {
  return {data, type, Layout::dense(piece.rows, piece.cols)};
}

}  // namespace

void Transfers::Chunk::await() {
  const Owned<cl_event> owner = std::move(in_flight);
  cl_event event = owner.get();
  if (event != nullptr) check(cl().WaitForEvents(1, &event), "moving data");
}

Transfers::Chunk& Transfers::free_chunk(int worker, Index turn) {
  Chunk& chunk = lanes_[worker][turn % 2];
  if (chunk.data == nullptr) {
    chunk.buffer = create("pinning host memory", cl().CreateBuffer, context_, CL_MEM_ALLOC_HOST_PTR,
                          kChunkBytes, nullptr);
    cl_int status = CL_SUCCESS;
    chunk.data =
        cl().EnqueueMapBuffer(queue_, chunk.buffer.get(), CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                              kChunkBytes, 0, nullptr, nullptr, &status);
    check(status, "pinning host memory");
  }
  chunk.await();
  return chunk;
}

void Transfers::upload(const HostView& from, cl_mem to, DType type) {
  upload([&](const Region& piece, const HostView& chunk) { copy_cells(from.block(piece), chunk); },
         to, type, Layout::dense(from.layout.rows, from.layout.cols));
}

void Transfers::upload(const Staging& fill, cl_mem to, DType type, const Layout& dense) {
  const Index width = size_of(type);
  const PhaseTimer timer(Phase::upload, dense.size() * width);
  const Pieces pieces(dense, kChunkBytes / width);
  const int workers = workers_for(pieces.count());
  const Index first_turn = uploads_++;
  run_workers(workers, [&](int worker) {
    for (Index number = worker; number < pieces.count(); number += workers) {
      Chunk& chunk = free_chunk(worker, first_turn + number / workers);
      const Layout piece = pieces.of(dense, number);
      fill(pieces.region(number), staged(chunk.data, type, piece));
      cl_event event = nullptr;
      check(cl().EnqueueWriteBuffer(queue_, to, CL_FALSE, piece.offset * width,
                                    piece.size() * width, chunk.data, 0, nullptr, &event),
            "uploading");
      chunk.in_flight.reset(event);
      check(cl().Flush(queue_), "uploading");
    }
  });
}

void Transfers::start_reading(Chunk& chunk, cl_mem from, DType type, const Layout& piece) {
  const std::size_t width = size_of(type);
  const std::size_t start = piece.offset * width;
  cl_event event = nullptr;
  if (piece.is_dense()) {
    check(cl().EnqueueReadBuffer(queue_, from, CL_FALSE, start, piece.size() * width, chunk.data, 0,
                                 nullptr, &event),
          "downloading");
  } else {
    using Triple = std::array<std::size_t, 3>;
    const std::size_t pitch = piece.col_stride * width;
    const Triple corner{start % pitch, start / pitch, 0};
    const Triple host_corner{};
    const Triple region{piece.rows * width, static_cast<std::size_t>(piece.cols), 1};
    check(cl().EnqueueReadBufferRect(queue_, from, CL_FALSE, corner.data(), host_corner.data(),
                                     region.data(), pitch, 0, 0, 0, chunk.data, 0, nullptr, &event),
          "downloading");
  }
  chunk.in_flight.reset(event);
  check(cl().Flush(queue_), "downloading");
}

void Transfers::download(cl_mem from, DType type, const Layout& layout, const HostView& to) {
  const HostView target = layout.is_row_major() ? to.transposed() : to;
  download(
      from, type, layout.is_row_major() ? layout.transposed() : layout,
      [&](const Region& piece, const HostView& chunk) { copy_cells(chunk, target.block(piece)); });
}

void Transfers::download(cl_mem from, DType type, const Layout& column_major, const Staging& take) {
  const PhaseTimer timer(Phase::download, column_major.size() * size_of(type));
  const Pieces pieces(column_major, kChunkBytes / size_of(type));
  const int workers = workers_for(pieces.count());
  run_workers(workers, [&](int worker) {
    const auto start = [&](Index number) {
      if (number >= pieces.count()) return;
      start_reading(free_chunk(worker, number / workers), from, type,
                    pieces.of(column_major, number));
    };
    start(worker);
    for (Index number = worker; number < pieces.count(); number += workers) {
      start(number + workers);
      take(pieces.region(number), staged(free_chunk(worker, number / workers).data, type,
                                         pieces.of(column_major, number)));
    }
  });
}

}  // namespace gpumat
