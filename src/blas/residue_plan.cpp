#include "blas/residue_plan.h"

#include <climits>
#include <cmath>

#include "blas/residue_moduli.h"

namespace gpumat {
namespace {

// Columns of zones are walked this many together, so that zones in flight share blocks in cache.
constexpr Index kBand = 16;

constexpr int kWidestDirect = 7;

// Covers the rounding in the guard's own arithmetic, and the product of two errors.
constexpr double kGuardMargin = 1.03;

struct Precision {
  int usual_moduli, most_moduli;
  int most_ticks;  // that the kernels' integers hold
  double unit_roundoff;
  double native_planes;  // what a zone costs Hopper's tensor engine
};

Precision precision_of(DType type) {
  if (type == DType::float64) return {14, kMostModuli, 62 * kTicksPerBit - 26, 0x1p-53, 24};
  return {7, 8, 31 * kTicksPerBit - 26, 0x1p-24, 19};
}

// A flag for each zone, by columns.
using ZoneFlags = std::vector<std::vector<bool>>;

ZoneFlags no_zones(const Product& product) {
  ZoneFlags zones(blocks_of(product.n()), std::vector<bool>(blocks_of(product.m())));
  return zones;
}

std::vector<Slot> slots_of(const ZoneFlags& zones) {
  std::vector<Slot> slots;
  const auto cols = static_cast<Index>(zones.size());
  for (Index first = 0; first < cols; first += kBand) {
    std::vector<std::vector<Slot>> band;
    std::size_t longest = 0;
    for (auto col = static_cast<std::int32_t>(first); col < std::min(first + kBand, cols); col++) {
      std::vector<Slot>& column = band.emplace_back();
      for (std::int32_t row = 0; row < static_cast<Index>(zones[col].size()); row++) {
        if (zones[col][row]) column.push_back({row, col});
      }
      if (column.size() % 2 == 1) column.push_back({~column.back().row, col});
      longest = std::max(longest, column.size());
    }
    for (std::size_t pair = 0; pair < longest; pair += 2) {
      for (const std::vector<Slot>& column : band) {
        if (pair < column.size()) slots.insert(slots.end(), {column[pair], column[pair + 1]});
      }
    }
  }
  return slots;
}

// Runs of zones down a column, joined to the same runs of the column before.
std::vector<Region> rectangles_of(const ZoneFlags& zones) {
  std::vector<Region> rectangles;
  for (Index col = 0; col < static_cast<Index>(zones.size()); col++) {
    const auto top = zones[col].begin();
    const auto bottom = zones[col].end();
    for (auto start = top, end = top; (start = std::find(end, bottom, true)) != bottom;) {
      end = std::find(start, bottom, false);
      const Region run{start - top, col, end - start, 1};
      const auto beside =
          std::find_if(rectangles.rbegin(), rectangles.rend(), [&](const Region& r) {
            return r.row == run.row && r.rows == run.rows && r.col + r.cols == col;
          });
      if (beside == rectangles.rend()) {
        rectangles.push_back(run);
      } else {
        beside->cols++;
      }
    }
  }
  return rectangles;
}

// The worst of the blocks that the method can take.
BlockFindings worst_of(const std::vector<BlockFindings>& blocks) {
  BlockFindings worst{};
  for (const BlockFindings& block : blocks) {
    if (block.whole_ticks == INT_MAX) continue;
    worst.whole_ticks = std::max(worst.whole_ticks, block.whole_ticks);
    worst.width = std::max(worst.width, block.width);
  }
  return worst;
}

class Planner {
 public:
  Planner(const Product& product, const std::vector<Slot>& slots, const Findings& findings)
      : product_(product),
        slots_(slots),
        findings_(findings),
        precision_(precision_of(product.type())),
        a_(worst_of(findings.a)),
        b_(worst_of(findings.b)) {}

  // More moduli certify more zones, and make each dearer.
  ResiduePlan cheapest() const {
    ResiduePlan best;
    best.native = {{0, 0, product_.m(), product_.n()}};
    double least_cost = native_zone_cost() * static_cast<double>(zone_count(slots_));
    for (int moduli = fewest_moduli(); moduli <= precision_.most_moduli; moduli++) {
      ResiduePlan plan = plan_with(moduli);
      const bool is_complete = plan.native.empty() || moduli == 0;
      if (const double cost = cost_of(plan); cost < least_cost) {
        least_cost = cost;
        best = std::move(plan);
      }
      if (is_complete) break;
    }
    return best;
  }

 private:
  static Index zone_count(const std::vector<Slot>& slots) {
    return std::count_if(slots.begin(), slots.end(), [](Slot slot) { return !slot.is_filler(); });
  }

  // In planes. Where it was not measured, it is high enough to prefer any number of moduli.
  double native_zone_cost() const {
    return product_.device().info().is_hopper() ? precision_.native_planes : 4.0 * kMostModuli;
  }

  // Each further rectangle leaves some of the device idle.
  double cost_of(const ResiduePlan& plan) const {
    const Index taken = zone_count(plan.slots);
    const Index further = std::max<Index>(0, static_cast<Index>(plan.native.size()) - 1);
    const Index idle = further * (product_.device().info().compute_units / 4);
    return static_cast<double>(plan.planes() * taken) +
           native_zone_cost() * static_cast<double>(zone_count(slots_) - taken + idle);
  }

  int fewest_moduli() const {
    if (std::max(a_.width, b_.width) <= kWidestDirect) return 0;
    // The tiled engine splits k if zones are few, which lowers its error. One modulus keeps up.
    const bool has_few_zones =
        zone_count(slots_) <= 2 * Index{product_.device().info().compute_units};
    const int usual = capacity_of(precision_.usual_moduli + (has_few_zones ? 1 : 0)) / 2;
    const int wanted = std::min(a_.whole_ticks, usual) + std::min(b_.whole_ticks, usual);
    int moduli = 1;
    while (capacity_of(moduli) < wanted) moduli++;
    return moduli;
  }

  // An operand has half of the capacity, and what the other does not need.
  int ticks_for(const BlockFindings& own, const BlockFindings& other, int moduli) const {
    if (moduli == 0) return own.whole_ticks;
    const int capacity = capacity_of(moduli);
    return std::min({own.whole_ticks, precision_.most_ticks,
                     std::max(capacity / 2, capacity - other.whole_ticks)});
  }

  ResiduePlan plan_with(int moduli) const {
    ResiduePlan plan;
    plan.moduli = moduli;
    plan.a_ticks = ticks_for(a_, b_, moduli);
    plan.b_ticks = ticks_for(b_, a_, moduli);
    const std::vector<double> a_errors = errors_of(findings_.a, plan.a_ticks);
    const std::vector<double> b_errors = errors_of(findings_.b, plan.b_ticks);
    ZoneFlags taken = no_zones(product_);
    ZoneFlags left = taken;
    for (std::size_t i = 0; i < slots_.size(); i++) {
      const Slot slot = slots_[i];
      if (slot.is_filler()) continue;
      const double error = a_errors[slot.row] + b_errors[slot.col];
      const bool is_taken = ResiduePlan::is_guarded ? error <= allowance(i) : std::isfinite(error);
      (is_taken ? taken : left)[slot.col][slot.row] = true;
    }
    for (const Region& zones : rectangles_of(left)) plan.native.push_back(cells_of(zones));
    plan.slots = plan.native.empty() ? slots_ : slots_of(taken);
    return plan;
  }

  // The most that rounding each block's lines adds to a cell, over the product of the two norms.
  // A value moves by at most 2^-bits norms, and the other line's sum is at most sqrt(k) norms.
  std::vector<double> errors_of(const std::vector<BlockFindings>& blocks, int ticks) const {
    const double error = kGuardMargin * std::sqrt(static_cast<double>(product_.k())) *
                         std::exp2(-static_cast<double>(ticks) / kTicksPerBit);
    std::vector<double> errors(blocks.size());
    std::transform(blocks.begin(), blocks.end(), errors.begin(), [&](const BlockFindings& block) {
      return block.whole_ticks == INT_MAX ? INFINITY : block.whole_ticks <= ticks ? 0 : error;
    });
    return errors;
  }

  // A plain loop's bound, in the same unit, less the last rounding. Zeros cost that loop nothing,
  // so they are not counted, and a line with one value must be exact.
  double allowance(std::size_t i) const {
    const Slot slot = slots_[i];
    const Index zeros = std::max(findings_.a[slot.row].zeros, findings_.b[slot.col].zeros);
    const double units = units_to_norm(product_.k());
    return static_cast<double>(product_.k() - zeros - 1) * precision_.unit_roundoff *
           findings_.least[i] / (units * units);
  }

  Region cells_of(const Region& zones) const {
    const Index row = zones.row * kResidueSide;
    const Index col = zones.col * kResidueSide;
    return {row, col, std::min(zones.rows * kResidueSide, product_.m() - row),
            std::min(zones.cols * kResidueSide, product_.n() - col)};
  }

  const Product& product_;
  const std::vector<Slot>& slots_;
  const Findings& findings_;
  const Precision precision_;
  const BlockFindings a_, b_;
};

}  // namespace

std::vector<Slot> all_slots(const Product& product) {
  ZoneFlags zones = no_zones(product);
  for (Index col = 0; col < blocks_of(product.n()); col++) {
    std::fill_n(zones[col].begin(), product.symmetric ? col + 1 : blocks_of(product.m()), true);
  }
  return slots_of(zones);
}

// A typical value is then 32, and a byte holds four times that.
double units_to_norm(Index k) { return 32 * std::sqrt(static_cast<double>(k)); }

int most_moduli(DType type) { return precision_of(type).most_moduli; }

ResiduePlan plan_residues(const Product& product, const std::vector<Slot>& slots,
                          const Findings& findings) {
  return Planner(product, slots, findings).cheapest();
}

}  // namespace gpumat
