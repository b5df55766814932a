#include "blas/around_chains.h"

#include "blas/product.h"
#include "blas/split_sums.h"
#include "core/profiler.h"
#include "fuse/convert.h"
#include "fuse/deferred.h"
#include "fuse/generator.h"
#include "memory/footprint.h"

namespace gpumat {
namespace {

// A work-item keeps three rows of so many values in registers. A deeper product is faster alone.
constexpr Index kMostInRegisters = 24;

// The rows of a matrix that multiplies a vector may be longer: lanes share one, in such parts.
constexpr Index kPartOfRow = 16, kMostLanes = 16;

// With fewer turns, a work-item spends longer adding up than multiplying.
constexpr Index kLeastTurns = 2;

// left %*% right.
class ShallowProduct final : public Deferred {
 public:
  ShallowProduct(Array left, Array right) : left(std::move(left)), right(std::move(right)) {}

  std::shared_ptr<Buffer> make() const override {
    const Array product = multiply(left, right, {left.device(), left.type(), Home::device}, "");
    return (product.is_whole() ? product : copied(product)).buffer;
  }

  const Array left, right;
};

const ShallowProduct* shallow_product_behind(const Array& x) {
  return dynamic_cast<const ShallowProduct*>(x.buffer->recipe());
}

bool is_real(DType type) { return is_floating(type) && !is_complex(type); }

Index lanes_for(Index depth) {
  return depth <= kMostInRegisters ? 1 : next_power_of_two(ceil_div(depth, kPartOfRow));
}

bool is_shallow(const Array& a, const Array& b, DType type) {
  const Index most_lanes = b.cols() == 1 ? std::min(kMostLanes, a.device().group_size()) : 1;
  return is_real(type) && a.type() == type && b.type() == type && a.size() > 0 && b.size() > 0 &&
         a.rows() > a.cols() && lanes_for(a.cols()) <= most_lanes && !comes_from_a_file(a) &&
         !comes_from_a_file(b);
}

// The weighted sums along each line of a chain, which is a row or a column.
struct ChainSums {
  Array chain;
  bool of_rows;
  std::optional<Array> weights;  // a row for each cell of a line, and a column for each sum
  Placement where;
  bool has_sums_as_rows = false;

  Index lines() const { return of_rows ? chain.rows() : chain.cols(); }
  Index length() const { return of_rows ? chain.cols() : chain.rows(); }
  Index width() const { return weights ? weights->cols() : 1; }
};

// The one shallow product that a chain reads, cell for cell. Neighbouring work-items have other
// lines, so with several lines any other large input would be read across memory.
std::optional<Array> product_within(const Expression& chain, Index lines) {
  std::optional<Array> product;
  for (const Array& input : chain.inputs()) {
    const ShallowProduct* recipe = shallow_product_behind(input);
    const bool is_cell_for_cell = recipe != nullptr && input.is_whole() &&
                                  recipe->left.rows() == chain.rows &&
                                  recipe->right.cols() == chain.cols && input.type() == chain.type;
    if (is_cell_for_cell && !product) {
      product = input;
    } else if (comes_from_a_file(input) ||
               (lines > 1 && input.buffer->count() >= chain.rows * chain.cols)) {
      return std::nullopt;
    }
  }
  return product;
}

// The same once the chain's other inputs have been evaluated, which may use up the product.
std::optional<Array> product_when_ready(const Expression& chain, Index lines) {
  std::optional<Array> product = product_within(chain, lines);
  if (!product) return product;
  for (const Array& input : chain.inputs()) {
    if (input.buffer->recipe() == nullptr || input.same_view_as(*product)) continue;
    evaluate(input);
    return product_when_ready(chain, lines);
  }
  return product;
}

void add_matrix(std::vector<Argument>& arguments, const Pin& pin, const Layout& layout) {
  arguments.insert(arguments.end(),
                   {pin.memory(), layout.offset, layout.row_stride, layout.col_stride});
}

// A launch of inst/kernels/chain_sums.cl, which has the words for these fields.
class ChainLaunch {
 public:
  ChainLaunch(const ChainSums& task, const Expression& chain, const Array& product)
      : task_(task),
        chain_(chain),
        product_(product),
        own_(factor(task.of_rows)),
        walked_(factor(!task.of_rows)),
        weights_(task.weights.value_or(walked_)),
        is_shared_(task.weights && weights_.same_view_as(walked_)),
        lanes_(lanes_for(own_.cols())) {
    const Device& device = task.where.device;
    const Index items = std::max<Index>(device.group_size() / lanes_, 1);
    across_ = std::min(next_power_of_two(task.lines()), items);
    groups_ = ceil_div(task.lines(), across_);
    const Index walkers = items / across_;
    const Index wanted_splits = ceil_div(device.groups_to_fill(), groups_);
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
    const Index bytes = task_.lines() * task_.width() * size_of(chain_.type);
    return footprint.add(bytes * splits_).add(bytes).fits();
  }

  Array run() const {
    const Layout layout = task_.has_sums_as_rows ? Layout::dense(task_.width(), task_.lines())
                                                 : Layout::dense(task_.lines(), task_.width());
    const Array parts = sums_of_splits(task_.has_sums_as_rows ? layout.transposed() : layout);
    return {splits_ == 1 ? parts.buffer : deferred_row_sums(parts).buffer, layout};
  }

 private:
  // With a column for each step of the product's depth.
  Array factor(bool is_left) const {
    const ShallowProduct& factors = *shallow_product_behind(product_);
    return is_left ? factors.left : factors.right.transposed();
  }

  // A column for each split, in which the lines' sums lie as `layout` says.
  Array sums_of_splits(const Layout& layout) const {
    const OpScope scope("chain_sums", "fused");
    Device& device = task_.where.device;
    Array parts = uninitialised(task_.where, layout.size(), splits_);
    const Pin own(own_.buffer), walked(walked_.buffer), weights(weights_.buffer);
    const Generated generated(chain_, product_.buffer.get());
    const Pin sums(parts.buffer);
    std::vector<Argument> arguments{task_.lines(), task_.length(), turns_};
    add_matrix(arguments, own, own_.layout);
    add_matrix(arguments, walked, walked_.layout);
    add_matrix(arguments, weights, weights_.layout);
    add_matrix(arguments, sums, layout);
    Defines defines;
    defines.set("DEPTH", own_.cols()).set("WIDTH", task_.width()).set("LANES", lanes_);
    defines.set("ACROSS", across_).set("OF_ROWS", Index{task_.of_rows});
    defines.set("WEIGHTED", Index{task_.weights.has_value()}).set("SHARED", Index{is_shared_});
    const auto products = static_cast<double>(product_.size() * (own_.cols() + task_.width()));
    const double seconds = generated.seconds_at_worst() * static_cast<double>(lanes_) +
                           device.seconds_at_worst(products, chain_.type);
    device.launch(generated.kernel("chain_sums", {"chain_sums.cl"}, defines),
                  {device.group_size(), groups_, splits_, seconds},
                  generated.arguments_after(std::move(arguments)),
                  generated.bytes_read() + own_.bytes() + walked_.bytes());
    return parts;
  }

  const ChainSums& task_;
  const Expression& chain_;
  const Array product_, own_, walked_, weights_;
  const bool is_shared_;
  const Index lanes_;
  Index across_, groups_, turns_, splits_;
};

std::optional<Array> fused_sums(const ChainSums& task) {
  const bool is_pending =
      Expression::behind(task.chain, task.chain.size()) != nullptr || is_deferred(task.chain);
  if (!is_pending || task.width() > kPartOfRow * kMostLanes) return std::nullopt;
  const Expression chain = reading(task.chain, task.where.type);
  if (!product_within(chain, task.lines())) return std::nullopt;
  if (task.weights) evaluate(*task.weights);
  const std::optional<Array> product = product_when_ready(chain, task.lines());
  if (!product) return std::nullopt;
  const ChainLaunch launch(task, chain, *product);
  if (!launch.suits_the_kernel() || !launch.fits()) return std::nullopt;
  // A device with few registers is better served by the plain kernels than by smaller work-groups.
  try {
    return launch.run();
  } catch (const KernelRefused&) {
    return std::nullopt;
  }
}

// Either factor may be the chain, or its transpose.
std::optional<Array> fused_product(const Array& a, const Array& b, const Placement& where) {
  if (!is_real(where.type) || a.size() == 0 || b.size() == 0) return std::nullopt;
  for (const bool is_left : {false, true}) {
    const Array lines = is_left ? a : b.transposed();
    const Array weights = is_left ? b : a.transposed();
    if (weights.type() != where.type || comes_from_a_file(weights)) continue;
    for (const bool of_rows : {false, true}) {
      const ChainSums task{of_rows ? lines : lines.transposed(), of_rows, weights, where, !is_left};
      if (std::optional<Array> sums = fused_sums(task)) return sums;
    }
  }
  return std::nullopt;
}

}  // namespace

Array multiply_around_chains(const Array& a, const Array& b, const Placement& where) {
  if (std::optional<Array> product = fused_product(a, b, where)) return *product;
  if (!is_shallow(a, b, where.type)) return multiply(a, b, where, "");
  evaluate_after_sums(a);
  evaluate_after_sums(b);
  Array product = uninitialised(where, a.rows(), b.cols());
  product.buffer->set_recipe(std::make_shared<ShallowProduct>(a, b));
  return product;
}

std::optional<Array> sum_of_chain(const Array& x, Along along) {
  if (!is_real(x.type())) return std::nullopt;
  const bool of_rows = along == Along::all ? x.cols() > 1 : along == Along::rows;
  std::optional<Array> sums = fused_sums({x, of_rows, std::nullopt, x.placement()});
  if (!sums || along != Along::all || sums->size() == 1) return sums;
  return reduce("sum", *sums, Along::all, false);
}

}  // namespace gpumat
