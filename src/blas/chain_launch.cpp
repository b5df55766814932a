#include "blas/chain_launch.h"

#include "core/profiler.h"
#include "fuse/generator.h"
#include "memory/footprint.h"

namespace gpumat {
namespace {

// A work-item keeps three rows of so many values in registers. A deeper product is faster alone.
constexpr Index kMostInRegisters = 24;

// The rows of a matrix that multiplies a vector may be longer: lanes share one, in such parts.
constexpr Index kPartOfRow = 16, kMostLanes = kWidestChain / kPartOfRow;

// With fewer turns, a work-item spends longer starting and adding up than multiplying. The second
// holds for work-groups that must wait for others to end.
constexpr Index kLeastTurns = 2, kLeastTurnsInWaves = 16;

// Rows of about so many values, in all of a compute unit's work-groups, use up its registers.
constexpr Index kValuesInUnit = 32;
constexpr Index kMostWaves = 4;

Index lanes_for(Index depth) {
  return depth <= kMostInRegisters ? 1 : next_power_of_two(ceil_div(depth, kPartOfRow));
}

void add_matrix(std::vector<Argument>& arguments, const Pin& pin, const Layout& layout) {
  arguments.insert(arguments.end(),
                   {pin.memory(), layout.offset, layout.row_stride, layout.col_stride});
}

class ChainLaunch {
 public:
  ChainLaunch(const ChainSums& task, const Expression& chain, const SuppliedProduct& product)
      : task_(task),
        chain_(chain),
        product_(product.cells),
        own_(task.of_rows ? product.left : product.right.transposed()),
        walked_(task.of_rows ? product.right.transposed() : product.left),
        weights_(task.weights.value_or(walked_)),
        is_shared_(task.weights && weights_.same_view_as(walked_)),
        lanes_(lanes_for(own_.cols())) {
    const Device& device = task.where.device;
    const Index items = std::max<Index>(device.group_size() / lanes_, 1);
    across_ = std::min(next_power_of_two(task.lines()), items);
    groups_ = ceil_div(task.lines(), across_);
    const Index walkers = items / across_;
    // Whole waves of work-groups leave no compute unit idle.
    const Index units = device.info().compute_units;
    const Index resident = std::clamp<Index>(kValuesInUnit / ceil_div(own_.cols(), lanes_), 1, 4);
    const Index wave = units * (has_many_lines() ? std::max<Index>(resident, 2) : resident);
    const Index waves = std::clamp<Index>(
        groups_ * task.length() / (walkers * wave * kLeastTurnsInWaves), 1, kMostWaves);
    const Index wanted_splits = std::max<Index>(1, waves * wave / groups_);
    turns_ = std::max(kLeastTurns, ceil_div(task.length(), walkers * wanted_splits));
    splits_ = ceil_div(task.length(), walkers * turns_);
  }

  bool suits_the_kernel() const {
    return (is_shared_ || task_.width() <= kMostInRegisters) &&
           (lanes_ == 1 || task_.lines() == 1) && lanes_ <= task_.where.device.group_size();
  }

  bool fits() const {
    Footprint footprint(task_.where.device);
    footprint.add(*own_.buffer).add(*walked_.buffer).add(*weights_.buffer);
    for (const Array& input : chain_.inputs()) {
      if (input.buffer != product_.buffer) footprint.add(*input.buffer);
    }
    const Index bytes = task_.lines() * (task_.width() + 1) * size_of(task_.where.type);
    return footprint.add(bytes * splits_).add(bytes).fits();
  }

  SplitChainSums run() const {
    const OpScope scope("chain_sums", "fused");
    Device& device = task_.where.device;
    const Layout layout = task_.has_sums_as_rows ? task_.layout().transposed() : task_.layout();
    SplitChainSums parts{uninitialised(task_.where, layout.size(), splits_), {}};
    const bool is_paired = is_complex(chain_.type);
    if (is_paired) parts.second_sums = uninitialised(task_.where, task_.lines(), splits_);
    const Pin own(own_.buffer), walked(walked_.buffer), weights(weights_.buffer);
    const Generated generated(chain_, product_.buffer.get());
    const Pin sums(parts.sums.buffer), second_sums(parts.second_sums.value_or(parts.sums).buffer);
    std::vector<Argument> arguments{task_.lines(), task_.length(), turns_, second_sums.memory()};
    add_matrix(arguments, own, own_.layout);
    add_matrix(arguments, walked, walked_.layout);
    add_matrix(arguments, weights, weights_.layout);
    add_matrix(arguments, sums, layout);
    Defines defines;
    defines.set("SUM", task_.where.type).set("PAIRED", Index{is_paired});
    defines.set("DEPTH", own_.cols()).set("WIDTH", task_.width()).set("LANES", lanes_);
    defines.set("ACROSS", across_).set("OF_ROWS", Index{task_.of_rows});
    defines.set("WEIGHTED", Index{task_.weights.has_value()}).set("SHARED", Index{is_shared_});
    const auto products = static_cast<double>(product_.size() * (own_.cols() + task_.width()));
    const double seconds = generated.seconds_at_worst() * static_cast<double>(lanes_) +
                           device.seconds_at_worst(products, task_.where.type);
    const char* file = has_many_lines() ? "chain_many_lines.cl" : "chain_few_lines.cl";
    device.launch(generated.kernel("chain_sums", {"chain_sums.cl", file}, defines),
                  {device.group_size(), groups_, splits_, seconds},
                  generated.arguments_after(std::move(arguments)),
                  generated.bytes_read() + own_.bytes() + walked_.bytes());
    return parts;
  }

 private:
  bool has_many_lines() const { return lanes_ == 1 && across_ == task_.where.device.group_size(); }

  const ChainSums& task_;
  const Expression& chain_;
  const Array product_, own_, walked_, weights_;
  const bool is_shared_;
  const Index lanes_;
  Index across_, groups_, turns_, splits_;
};

}  // namespace

bool takes_depth(const Device& device, Index depth, bool is_with_vector) {
  return lanes_for(depth) <= (is_with_vector ? std::min(kMostLanes, device.group_size()) : 1);
}

std::optional<SplitChainSums> launch_chain_sums(const ChainSums& task, const Expression& values,
                                                const SuppliedProduct& product) {
  const ChainLaunch launch(task, values, product);
  if (!launch.suits_the_kernel() || !launch.fits()) return std::nullopt;
  // A device with few registers is better served by the plain kernels than by smaller work-groups.
  try {
    return launch.run();
  } catch (const KernelRefused&) {
    return std::nullopt;
  }
}

}  // namespace gpumat
