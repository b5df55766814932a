#include "blas/around_chains.h"

#include "blas/chain_launch.h"
#include "blas/product.h"
#include "blas/split_sums.h"
#include "fuse/convert.h"
#include "fuse/deferred.h"
#include "fuse/warnings.h"

namespace gpumat {
namespace {

// left %*% right.
class ShallowProduct final : public Deferred {
 public:
  ShallowProduct(Array left, Array right) : left(std::move(left)), right(std::move(right)) {}

  std::shared_ptr<Buffer> make() const override {
    const Array product = multiply(left, right, {left.device(), left.type(), Home::device}, "");
    return (product.is_whole() ? product : copied(product)).buffer;
  }

  const Array left, right;

  // The latest sums of a chain on it that were left pending.
  mutable std::weak_ptr<Buffer> waiting_sums;
};

const ShallowProduct* shallow_product_behind(const Array& x) {
  return dynamic_cast<const ShallowProduct*>(x.buffer->recipe());
}

bool is_real(DType type) { return is_floating(type) && !is_complex(type); }

bool is_shallow(const Array& a, const Array& b, DType type) {
  return is_real(type) && a.type() == type && b.type() == type && a.size() > 0 && b.size() > 0 &&
         a.rows() > a.cols() && takes_depth(a.device(), a.cols(), b.cols() == 1) &&
         !comes_from_a_file(a) && !comes_from_a_file(b);
}

// The one shallow product that a chain reads, cell for cell. Neighbouring work-items have other
// lines, so with several lines any other large input would be read across memory.
std::optional<Array> product_within(const Expression& chain, Index lines) {
  std::optional<Array> product;
  for (const Array& input : chain.inputs()) {
    const ShallowProduct* recipe = shallow_product_behind(input);
    const bool is_cell_for_cell =
        recipe != nullptr && input.is_whole() && recipe->left.rows() == chain.rows &&
        recipe->right.cols() == chain.cols && input.type() == chain.argument_type;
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

std::optional<Array> product_in_task(const ChainSums& task) {
  const bool is_pending =
      Expression::behind(task.chain, task.chain.size()) != nullptr || is_deferred(task.chain);
  if (!is_pending || task.width() > kWidestChain) return std::nullopt;
  return product_within(reading(task.chain, task.where.type), task.lines());
}

std::optional<SplitChainSums> launched(const ChainSums& task, const Expression& values) {
  const std::optional<Array> product = product_when_ready(values, task.lines());
  if (!product) return std::nullopt;
  const ShallowProduct& factors = *shallow_product_behind(*product);
  return launch_chain_sums(task, values, {*product, factors.left, factors.right});
}

// Sums without weights wait, since a thin product of the same lines often follows, as a gradient
// does its value. One launch then makes both.
class WaitingSums final : public UnbegunSums {
 public:
  explicit WaitingSums(ChainSums task) : task(std::move(task)) {}

  std::shared_ptr<Buffer> make() const override {
    const std::optional<Array> parts = split_sums();
    const Array sums =
        parts ? deferred_row_sums(*parts)
              : reduce("sum", task.chain, task.of_rows ? Along::rows : Along::cols, false);
    evaluate(sums);
    return sums.buffer;
  }

  std::optional<Array> split_sums() const override {
    const auto parts = launched(task, reading(task.chain, task.where.type));
    return parts ? std::optional(parts->sums) : std::nullopt;
  }

  const ChainSums task;
};

// Launches the task together with the sums that wait on its `product`, if there are any that can.
std::optional<SplitChainSums> launched_in_a_pair(const ChainSums& task, const Array& product) {
  const std::shared_ptr<Buffer> sums = shallow_product_behind(product)->waiting_sums.lock();
  const auto* waiting = sums ? dynamic_cast<const WaitingSums*>(sums->recipe()) : nullptr;
  if (waiting == nullptr || waiting->task.of_rows != task.of_rows) return std::nullopt;
  const DType type = task.where.type;
  const Expression both(task.where.device, &find_op("complex", 2),
                        {task.chain, waiting->task.chain}, type, complex_type(type),
                        task.chain.rows(), task.chain.cols());
  if (!both.fits_a_kernel() || !product_within(both, task.lines())) return std::nullopt;
  std::optional<SplitChainSums> parts = launched(task, both);
  if (parts && parts->second_sums) defer_row_sums(*parts->second_sums, *sums);
  return parts;
}

std::optional<Array> weighted_sums(const ChainSums& task, const Array& weights) {
  if (!product_in_task(task)) return std::nullopt;
  const Expression values = reading(task.chain, task.where.type);
  evaluate(weights);
  const std::optional<Array> product = product_when_ready(values, task.lines());
  if (!product) return std::nullopt;
  std::optional<SplitChainSums> parts = launched_in_a_pair(task, *product);
  if (!parts) parts = launched(task, values);
  if (!parts) return std::nullopt;
  return Array{deferred_row_sums(parts->sums).buffer, task.layout()};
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
      if (std::optional<Array> sums = weighted_sums(task, weights)) return sums;
    }
  }
  return std::nullopt;
}

std::optional<Array> sum_of_chain(const Array& x, Along along) {
  if (!is_real(x.type())) return std::nullopt;
  const bool of_rows = along == Along::all ? x.cols() > 1 : along == Along::rows;
  const ChainSums task{x, of_rows, std::nullopt, x.placement()};
  const std::optional<Array> product = product_in_task(task);
  if (!product) return std::nullopt;
  const Array sums = uninitialised(task.where, task.lines(), 1);
  sums.buffer->set_recipe(std::make_shared<WaitingSums>(task));
  shallow_product_behind(*product)->waiting_sums = sums.buffer;
  // Base R would warn though nothing used the sums.
  if (holds_a_warning(x)) begin_sums(*sums.buffer);
  return along != Along::all || sums.size() == 1 ? sums : reduce("sum", sums, Along::all, false);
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

Array reduce_around_chains(std::string_view reducer, const Array& x, Along along,
                           bool skip_missing) {
  if (reducer == "sum" && !skip_missing) {
    if (std::optional<Array> sums = sum_of_chain(x, along)) return *sums;
  }
  return reduce(reducer, x, along, skip_missing);
}

}  // namespace gpumat
