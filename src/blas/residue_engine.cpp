// Floating-point products from exact 8-bit ones. ARCHITECTURE.md explains the method.

#include "blas/choice.h"
#include "blas/residue_kernels.h"
#include "blas/residue_programs.h"
#include "blas/trial.h"
#include "core/error.h"
#include "memory/allocator.h"

namespace gpumat {
namespace {

// Scratch memory is at most a share of the budget, unless that is less than the last.
constexpr Index kScratchShareOfBudget = 8;
constexpr Index kScratchShareInTiles = 4;
constexpr Index kLeastScratchAllowed = Index{4} << 20;

// Enough for one zone and one step.
constexpr Index kLeastScratchNeeded = Index{9} << 17;

// What Hopper loses beside the tensor engine's time: in converting doubles, as a number of lines;
// in rebuilding them, as a depth; and in launches and the wait, as multiplications.
constexpr double kConvertingLines = 600;
constexpr double kRebuildingDepth = 730;
constexpr double kFixedWork = 5.5e9;

// Whole numbers mostly need few planes.
constexpr double kShareForIntegers = 0.25;

Index scratch_allowed(const Product& product) {
  const Allocator& allocator = Allocator::of(product.device());
  const Index share = product.is_in_tiles ? kScratchShareInTiles : kScratchShareOfBudget;
  return std::min(allocator.largest_block(),
                  std::max(allocator.budget() / share, kLeastScratchAllowed));
}

Index scratch_available(const Product& product) {
  return std::min(scratch_allowed(product), Allocator::of(product.device()).room());
}

bool pays_on_hopper(const Product& product) {
  const auto over = [](double cost, Index count) { return cost / static_cast<double>(count); };
  const bool are_integers = !is_floating(product.a.type()) && !is_floating(product.b.type());
  const double converting =
      over(kConvertingLines, product.m()) + over(kConvertingLines, product.n());
  const double share = (are_integers ? kShareForIntegers : 1) * size_of(product.type()) / 8;
  const double fixed = kFixedWork * (product.symmetric ? 2 : 1) / product.operations();
  return share * (converting + over(kRebuildingDepth, product.k())) + fixed < 1;
}

// The first of two parts, in whole blocks.
Index first_half(Index side) { return ceil_div(blocks_of(side), 2) * kResidueSide; }

// Of a symmetric product, only the upper triangle.
std::vector<Product> halves_of(const Product& p) {
  const Index m = p.m();
  const Index n = p.n();
  const Index k = p.k();
  if (k > kDeepestPanel || k > std::max({m, n, kResidueSide})) {
    const Index first = first_half(k);
    return {p.part({0, 0, m, n}, 0, first), p.part({0, 0, m, n}, first, k - first)};
  }
  const auto cells = [&](const Region& part) { return p.part(part, 0, k); };
  const Index top = first_half(m);
  const Index left = first_half(n);
  if (p.symmetric) {
    return {cells({0, 0, top, left}), cells({0, left, top, n - left}),
            cells({top, left, m - top, n - left})};
  }
  if (m > n) return {cells({0, 0, top, n}), cells({top, 0, m - top, n})};
  return {cells({0, 0, m, left}), cells({0, left, m, n - left})};
}

std::vector<Region> cells_left_by_panel(const Product& panel) {
  try {
    return multiply_panel(panel);
  } catch (const GroupTooLarge&) {
    throw;  // for the operation to run again with smaller work-groups
  } catch (const KernelRefused&) {
    return {{0, 0, panel.m(), panel.n()}};
  }
}

void multiply_in_panels(const Product& product, Index scratch) {
  if (product.k() > kDeepestPanel || panel_scratch(product) > scratch) {
    for (const Product& half : halves_of(product)) multiply_in_panels(half, scratch);
    return;
  }
  for (const Region& cells : cells_left_by_panel(product)) {
    run_natively(product.part(cells, 0, product.k()));
  }
}

class ResidueEngine final : public Engine {
 public:
  std::string_view name() const override { return "residue"; }
  bool is_native() const override { return false; }

  bool accepts(const Product& product) const override {
    return !product.is_gemv() && scratch_available(product) >= kLeastScratchNeeded;
  }

  bool is_fastest_for(const Product& product) const override {
    if (std::min({product.m(), product.n(), product.k()}) < kResidueSide ||
        2 * scratch_available(product) < scratch(product)) {
      return false;
    }
    return is_on_trial(product) ? wins_trial(*this, product)
                                : product.device().info().is_hopper() && pays_on_hopper(product);
  }

  Index scratch(const Product& product) const override {
    return std::clamp(panel_scratch(product), kLeastScratchNeeded,
                      std::max(kLeastScratchNeeded, scratch_allowed(product)));
  }

  std::vector<Candidate> candidates(const DeviceInfo& device) const override {
    std::vector<Candidate> candidates;
    for (const std::string_view kernel : plane_kernel_names(device)) {
      candidates.push_back(
          {text(name(), " ", kernel), {std::string(name()), {}, std::string(kernel)}});
    }
    return candidates;
  }

  void foresee(const Product& product) const override {
    product.device().programs().foresee(ResiduePrograms(product).stand_in(product.type()));
    product.device().programs().foresee(mirroring_program(product));
  }

  bool multiply(const Product& product) const override {
    multiply_in_panels(product, scratch_available(product));
    if (product.symmetric && product.beta == 0) mirror_result(product);
    return true;
  }
};

}  // namespace

const Engine& residue_engine() {
  static const ResidueEngine engine;
  return engine;
}

}  // namespace gpumat
