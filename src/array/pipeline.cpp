#include "array/pipeline.h"

namespace gpumat {
namespace {

// Larger tiles stream no faster, and delay interrupts.
constexpr Index kMaxCellsPerTile = Index{1} << 24;

// The most that any one block takes for a cell, which is a reduction's state.
constexpr Index kWidestCell = 32;

// For the blocks whose size does not grow with the tile's.
constexpr Index kSlack = 256;

}  // namespace

Pipeline::Pipeline(Device& device, const std::vector<Array>& operands) : device_(device) {
  const Index least_room = room() / 4;
  for (const Array& x : operands) {
    if (x.buffer->is_pinned()) continue;
    if (x.buffer->is_on_device() && room() - x.buffer->bytes() >= least_room) {
      kept_.emplace_back(x.buffer);
    } else {
      x.buffer->evict();
    }
  }
}

Index Pipeline::room() const { return Allocator::of(device_).room(); }

Index Pipeline::largest_tile() const { return Allocator::of(device_).largest_block(); }

Index Pipeline::cells_per_tile(Index bytes_per_cell) const {
  const Index most = std::min(kMaxCellsPerTile, largest_tile() / kWidestCell);
  return std::clamp<Index>((room() - kSlack) / bytes_per_cell, 1, most);
}

Array Pipeline::fetch(const Array& part, DType type) {
  if (is_kept(part, type)) return part;
  if (part.layout.row_stride == 0 || part.layout.col_stride == 0) {
    // Only the cells that differ travel.
    const bool by_row = part.layout.row_stride != 0;
    const bool by_col = part.layout.col_stride != 0;
    const Layout line{by_row   ? part.rows()
                      : by_col ? part.cols()
                               : 1,
                      1, std::max<Index>(1, part.layout.row_stride + part.layout.col_stride), 1,
                      part.layout.offset};
    return {fetch({part.buffer, line}, type).buffer,
            {part.rows(), part.cols(), Index{by_row}, Index{by_col}}};
  }
  if (!part.buffer->host_copy()) part.buffer->evict();
  const bool across = part.layout.is_row_major();
  const Array source = across ? part.transposed() : part;
  const Array tile = uninitialised({device_, type, Home::host}, source.rows(), source.cols());
  fetched_.push_back({tile, source, Pin(tile.buffer)});
  return across ? tile.transposed() : tile;
}

void Pipeline::deliver(const Array& tile, const Array& place) {
  delivered_.push_back({tile, place, Pin(tile.buffer)});
}

void Pipeline::transfer(const std::vector<Transfer>& uploads,
                        const std::vector<Transfer>& downloads) {
  device_.beside_kernels([&] {
    for (const auto& [tile, source, pin] : uploads) {
      device_.transfers().upload(source.on_host(), pin.memory(), tile.type());
    }
    for (const auto& [tile, place, pin] : downloads) {
      device_.transfers().download(pin.memory(), tile.type(), tile.layout, place.on_host());
    }
  });
}

// A block from the pool may still be in use by queued kernels. So each turn takes its blocks first,
// then waits for the queue, and only then starts transfers into them.
void Pipeline::run(Index steps, Progress& progress, const std::function<Step(Index)>& prepare) {
  Step current;
  std::vector<Transfer> in_use;
  for (Index number = 0; number <= steps + 1; number++) {
    Step next = number < steps ? prepare(number) : nullptr;
    std::vector<Transfer> uploads = std::exchange(fetched_, {});
    const std::vector<Transfer> downloads = std::exchange(delivered_, {});
    device_.finish();
    if (current) current();
    transfer(uploads, downloads);
    if (current) progress.step();
    current = std::move(next);
    in_use = std::move(uploads);
  }
}

}  // namespace gpumat
