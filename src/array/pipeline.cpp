#include "array/pipeline.h"

#include "array/streaming.h"

namespace gpumat {
namespace {

// Larger tiles stream no faster, and delay interrupts.
constexpr Index kMaxCellsPerTile = Index{1} << 24;

// The most that any one block takes for a cell, which is a reduction's state.
constexpr Index kWidestCell = 32;

// For the blocks whose size does not grow with the tile's.
constexpr Index kSlack = 256;

bool is_kept(const Array& x, DType type) {
  return x.buffer->is_pinned() && (x.type() == type || comes_from_a_file(x));
}

}  // namespace

Pipeline::Pipeline(Device& device, const std::vector<Array>& operands) : device_(device) {
  const Index least_room = room() / 4;
  for (const Array& x : operands) take_on(x, true, least_room);
}

void Pipeline::take_on(const Array& operand, bool is_mostly_read, Index least_room) {
  Buffer& buffer = *operand.buffer;
  if (buffer.is_pinned()) return;
  const MatrixRecipe* recipe = streaming_recipe(operand);
  const std::vector<Array> inputs = recipe != nullptr ? recipe->inputs() : std::vector<Array>();
  is_mostly_read &= 2 * operand.size() >= buffer.count();
  const bool is_file_to_load = recipe != nullptr && recipe->lasts() && inputs.empty() &&
                               is_mostly_read && buffer.bytes() <= largest_tile();
  if ((buffer.is_on_device() || is_file_to_load) && room() - buffer.bytes() >= least_room) {
    kept_.emplace_back(operand.buffer);
  } else if (recipe == nullptr) {
    buffer.evict();
  }
  for (const Array& input : inputs) take_on(input, is_mostly_read, least_room);
}

Index Pipeline::room() const { return Allocator::of(device_).room(); }

Index Pipeline::largest_tile() const { return Allocator::of(device_).largest_block(); }

Index Pipeline::cells_per_tile(Index bytes_per_cell) const {
  const Index most = std::min(kMaxCellsPerTile, largest_tile() / kWidestCell);
  return std::clamp<Index>((room() - kSlack) / bytes_per_cell, 1, most);
}

Index Pipeline::bytes_per_cell(const Array& x, DType type) {
  const Index converted = x.type() == type ? 0 : size_of(type);
  if (const MatrixRecipe* recipe = streaming_recipe(x)) return recipe->bytes_per_cell() + converted;
  return is_kept(x, type) ? converted : size_of(type);
}

Array Pipeline::fetch(const Array& part, DType type) {
  if (part.size() == 0 || is_kept(part, type)) return part;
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
  if (const MatrixRecipe* recipe = streaming_recipe(part)) {
    return recipe->can_make(part.layout)
               ? recipe->part(part.layout, *this)
               : recipe->part(part.layout.transposed(), *this).transposed();
  }
  if (!part.buffer->host_copy()) part.buffer->move_to_host();
  const bool across = part.layout.is_row_major();
  const Array source = across ? part.transposed() : part;
  const auto copy = [source, cells = source.on_host()](const Region& piece, const HostView& chunk) {
    copy_cells(cells.block(piece), chunk);
  };
  const Array tile = fetch(copy, type, source.rows(), source.cols());
  return across ? tile.transposed() : tile;
}

Array Pipeline::fetch(Transfers::Staging source, DType type, Index rows, Index cols) {
  Array tile = uninitialised({device_, type, Home::host}, rows, cols);
  fetched_.push_back(
      {Pin(tile.buffer), [tile, source = std::move(source)](Transfers& by, cl_mem to) {
         by.upload(source, to, tile.type(), tile.layout);
       }});
  return tile;
}

void Pipeline::deliver(const Array& tile, const HostView& place) {
  delivered_.push_back({Pin(tile.buffer), [tile, place](Transfers& by, cl_mem from) {
                          by.download(from, tile.type(), tile.layout, place);
                        }});
}

void Pipeline::deliver(const Array& column_major, Transfers::Staging sink) {
  delivered_.push_back({Pin(column_major.buffer),
                        [column_major, sink = std::move(sink)](Transfers& by, cl_mem from) {
                          by.download(from, column_major.type(), column_major.layout, sink);
                        }});
}

void Pipeline::flush() {
  device_.finish();
  transfer(std::exchange(fetched_, {}), {}, nullptr);
}

void Pipeline::transfer(const std::vector<Transfer>& uploads,
                        const std::vector<Transfer>& downloads, const Step& meanwhile) {
  const auto run_step = [&] {
    if (meanwhile) meanwhile();
  };
  device_.beside_kernels(run_step, [&](Transfers& by) {
    for (const std::vector<Transfer>* transfers : {&uploads, &downloads}) {
      for (const auto& [pin, move] : *transfers) move(by, pin.memory());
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
    transfer(uploads, downloads, current);
    if (current) progress.step();
    current = std::move(next);
    in_use = std::move(uploads);
  }
}

}  // namespace gpumat
