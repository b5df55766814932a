#include "blas/split_sums.h"

#include "core/profiler.h"
#include "fuse/generator.h"
#include "fuse/map.h"
#include "memory/footprint.h"

namespace gpumat {
namespace {

// A work-item that adds fewer parts than this spends longer waiting for its neighbours.
constexpr Index kLeastPartsPerLane = 4;

// Fills `sums` from the `parts`, and `result` with the chain that reads them.
void launch_split_sums(const Array& parts, const Array& sums, const Expression& chain,
                       const Buffer& in_chain, const Array& result) {
  Device& device = parts.device();
  const OpScope scope("split_sums", "fused");
  const Pin from(parts.buffer);
  const Generated generated(chain, &in_chain);
  const Pin to_sums(sums.buffer), to_result(result.buffer);
  const Index threads = device.group_size();
  const Index to_fill = ceil_div(device.groups_to_fill() * threads, parts.rows());
  const Index wanted = std::min(ceil_div(parts.cols(), kLeastPartsPerLane), to_fill);
  const Index lanes = std::min(next_power_of_two(wanted), threads);
  const Defines defines = Defines().set("SUM", parts.type());
  device.launch(generated.kernel("split_sums", {"split_sums.cl"}, defines),
                {threads, ceil_div(parts.rows() * lanes, threads), 1, generated.seconds_at_worst()},
                generated.arguments_after({from.memory(), parts.rows(), parts.cols(),
                                           static_cast<cl_int>(lanes), chain.rows, to_sums.memory(),
                                           to_result.memory()}),
                parts.bytes() + generated.bytes_read());
}

class SplitSums final : public Deferred {
 public:
  explicit SplitSums(Array parts) : parts(std::move(parts)) {}

  Array new_sums() const { return uninitialised(parts.placement(), parts.rows(), 1); }

  std::shared_ptr<Buffer> make() const override {
    const Array sums = new_sums();
    const Expression same(sums.device(), nullptr, {sums}, sums.type(), sums.type(), sums.rows(), 1);
    launch_split_sums(parts, sums, same, *sums.buffer, sums);
    return sums.buffer;
  }

  const Array parts;
};

const SplitSums* split_sums_behind(const Array& x) {
  return dynamic_cast<const SplitSums*>(x.buffer->recipe());
}

// The chain's one input that has no values yet, if that is such sums, cell for cell.
std::optional<Array> sums_within(const Expression& chain) {
  std::optional<Array> sums;
  for (const Array& input : chain.inputs()) {
    if (input.buffer->recipe() == nullptr) continue;
    const bool is_cell_for_cell = input.is_whole() && input.size() == chain.rows * chain.cols;
    if (split_sums_behind(input) == nullptr || !is_cell_for_cell) return std::nullopt;
    if (sums && sums->buffer != input.buffer) return std::nullopt;
    sums = input;
  }
  return sums;
}

}  // namespace

void defer_row_sums(const Array& parts, Buffer& sums) {
  if (parts.cols() == 1) return give_values(sums, parts);
  sums.set_recipe(std::make_shared<SplitSums>(parts));
}

Array deferred_row_sums(const Array& parts) {
  Array sums = uninitialised(parts.placement(), parts.rows(), 1);
  defer_row_sums(parts, *sums.buffer);
  return sums;
}

void begin_sums(Buffer& sums) {
  const auto* unbegun = dynamic_cast<const UnbegunSums*>(sums.recipe());
  if (unbegun == nullptr) return;
  const std::optional<Array> parts = unbegun->split_sums();
  if (parts) return defer_row_sums(*parts, sums);
  sums.evaluate();
}

void evaluate_after_sums(const Array& x) {
  const auto chain_of_x = [&] { return dynamic_cast<const Expression*>(x.buffer->recipe()); };
  if (const Expression* before = chain_of_x()) {
    for (const Array& input : before->inputs()) begin_sums(*input.buffer);
  }
  const Expression* chain = chain_of_x();
  const std::optional<Array> pending = chain != nullptr ? sums_within(*chain) : std::nullopt;
  if (!pending) return evaluate_unless_streamed(x);
  const SplitSums& recipe = *split_sums_behind(*pending);
  Footprint footprint(x.device());
  for (const Array& input : chain->inputs()) footprint.add(*input.buffer);
  if (!footprint.add(*recipe.parts.buffer).add(x.buffer->bytes()).fits()) return evaluate(x);
  const Array sums = recipe.new_sums();
  const Array result = uninitialised(x.placement(), chain->rows, chain->cols);
  launch_split_sums(recipe.parts, sums, *chain, *pending->buffer, result);
  give_values(*pending->buffer, sums);
  give_values(*x.buffer, result);
}

}  // namespace gpumat
