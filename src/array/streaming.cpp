#include "array/streaming.h"

#include "memory/footprint.h"

namespace gpumat {
namespace {

// An operation has two operands and a result, and what it spills stays on the host.
constexpr Index kCrowdingShareOfBudget = 4;

// A loop may extend a chain for ever, or double its reads at each turn.
constexpr Index kMostBytesPerCell = 512, kMostReadsPerCell = 24;

// Each has only the room that the one around it leaves, so tiles shrink by a factor at each level.
constexpr Index kMostNestedPipelines = 2;

class InStep final : public Recipe {
 public:
  explicit InStep(std::function<Array()> make) : make_(std::move(make)) {}

  std::shared_ptr<Buffer> make() const override { return make_().buffer; }

 private:
  std::function<Array()> make_;
};

void deliver_in_tiles(Pipeline& pipeline, Index bytes_per_cell, const HostView& to,
                      const std::function<Array(const Region&)>& fetch) {
  const Pieces pieces(to.layout, pipeline.cells_per_tile(3 * bytes_per_cell + 1));
  Progress progress("working through the file", pieces.count());
  pipeline.run(pieces.count(), progress, [&](Index number) {
    return [&, number, tile = fetch(pieces.region(number))] {
      pipeline.deliver(tile, pieces.of(to, number));
    };
  });
}

}  // namespace

std::shared_ptr<Buffer> MatrixRecipe::make() const {
  const Layout all = Layout::dense(rows, cols);
  Allocator::of(device).check_possible(rows, cols, type);
  Pipeline pipeline(device, inputs());
  const Index bytes = all.size() * size_of(type);
  if (Footprint(device).add(bytes).add(all.size() * bytes_per_cell() - bytes).fits()) {
    const Array whole = part(all, pipeline);
    pipeline.flush();
    whole.buffer->evaluate();
    return whole.buffer;
  }
  const Array whole = uninitialised_on_host({device, type, Home::host}, rows, cols);
  deliver_in_tiles(pipeline, bytes_per_cell(), whole.on_host(),
                   [&](const Region& region) { return part(all.block(region), pipeline); });
  return whole.buffer;
}

Index MatrixRecipe::bytes_per_cell() const {
  Index bytes = size_of(type);
  for (const Array& input : inputs()) bytes += Pipeline::bytes_per_cell(input, input.type());
  return bytes;
}

Index MatrixRecipe::reads_per_cell() const {
  Index reads = 0;
  for (const Array& input : inputs()) {
    if (const MatrixRecipe* recipe = streaming_recipe(input)) reads += recipe->reads_per_cell();
  }
  return std::max<Index>(1, reads);
}

bool MatrixRecipe::scatters_rows() const {
  const std::vector<Array> all = inputs();
  return std::any_of(all.begin(), all.end(), [](const Array& input) {
    const MatrixRecipe* recipe = streaming_recipe(input);
    return recipe != nullptr && !input.layout.is_row_major() && recipe->scatters_rows();
  });
}

Index MatrixRecipe::nested_pipelines() const {
  Index most = 0;
  for (const Array& input : inputs()) {
    const MatrixRecipe* recipe = streaming_recipe(input);
    if (recipe != nullptr) most = std::max(most, recipe->nested_pipelines());
  }
  return most;
}

std::optional<Region> MatrixRecipe::region_of(const Layout& cells) const {
  const Region region{cells.offset % rows, cells.offset / rows, cells.rows, cells.cols};
  const bool is_rectangle = (cells.rows == 1 || cells.row_stride == 1) &&
                            (cells.cols == 1 || cells.col_stride == rows) &&
                            region.row + region.rows <= rows;
  return is_rectangle ? std::optional(region) : std::nullopt;
}

Array made_by(std::shared_ptr<MatrixRecipe> recipe, Home home) {
  const Layout all = Layout::dense(recipe->rows, recipe->cols);
  const auto buffer = std::make_shared<Buffer>(recipe->device, recipe->type, all.size(), home);
  if (all.size() > 0) buffer->set_recipe(std::move(recipe));
  return {buffer, all};
}

Array in_step(const Placement& where, const Layout& shape, std::function<Array()> make) {
  Array part = uninitialised(where, shape.rows, shape.cols);
  part.buffer->set_recipe(std::make_shared<InStep>(std::move(make)));
  return part;
}

bool comes_from_a_file(const Array& x) {
  const Recipe* recipe = x.buffer->recipe();
  return recipe != nullptr ? recipe->streams() : x.buffer->origin() != nullptr;
}

const MatrixRecipe* streaming_recipe(const Array& x) {
  if (x.buffer->recipe() == nullptr || !x.buffer->recipe()->streams()) return nullptr;
  const auto* recipe = static_cast<const MatrixRecipe*>(x.buffer->recipe());
  return recipe->can_make(x.layout) || recipe->can_make(x.layout.transposed()) ? recipe : nullptr;
}

bool would_crowd(Device& device, Index bytes) {
  const Allocator& allocator = Allocator::of(device);
  return bytes > std::min(allocator.budget() / kCrowdingShareOfBudget, allocator.largest_block());
}

bool is_long_chain(const Array& x) {
  const MatrixRecipe* recipe = streaming_recipe(x);
  return recipe != nullptr && (recipe->reads_per_cell() > kMostReadsPerCell ||
                               recipe->bytes_per_cell() > kMostBytesPerCell ||
                               recipe->nested_pipelines() > kMostNestedPipelines);
}

bool is_streamed(const Array& x) {
  return streaming_recipe(x) != nullptr &&
         (would_crowd(x.device(), x.buffer->bytes()) || 2 * x.size() < x.buffer->count()) &&
         !is_long_chain(x);
}

void stream_to_host(const Array& x, const HostView& to) {
  if (x.layout.is_row_major() && !x.layout.transposed().is_row_major()) {
    return stream_to_host(x.transposed(), to.transposed());
  }
  Pipeline pipeline(x.device(), {x});
  deliver_in_tiles(pipeline, Pipeline::bytes_per_cell(x, x.type()), to,
                   [&](const Region& region) { return pipeline.fetch(x.block(region), x.type()); });
}

}  // namespace gpumat
