#include "blas/trial.h"

#include <cmath>

#include "blas/choice.h"
#include "blas/pinned_product.h"
#include "core/profiler.h"
#include "fuse/expression.h"
#include "fuse/random.h"
#include "fuse/reduce.h"
#include "memory/footprint.h"

namespace gpumat {
namespace {

// The trial's matrices are the largest in this range whose native product is sure to be brief.
constexpr Index kLeastTrialSide = 512;
constexpr Index kMostTrialSide = 4096;
constexpr double kBriefSeconds = 0.03;

// Two factors, two results and their difference.
constexpr Index kTrialMatrices = 5;
constexpr int kTimedRuns = 2;

// A pace is timed on ever larger products, while the next should take no longer than this.
constexpr double kLongestPacing = 0.1;

// A smaller gain may be noise.
constexpr double kLeastGain = 1.1;

double cube(Index side) { return std::pow(static_cast<double>(side), 3); }

Index trial_side(Device& device, DType type) {
  if (const Index side = device.tuning().trial(type).side; side > 0) return side;
  Index side = kMostTrialSide;
  while (side > kLeastTrialSide && device.seconds_at_worst(cube(side), type) > kBriefSeconds) {
    side /= 2;
  }
  return side;
}

// The best of a few runs, after one that builds the kernels. Infinity if the engine declines.
double seconds_on(const Engine& engine, Product product) {
  const OpScope scope("trial", engine.name());
  product.is_on_trial = true;
  double least = INFINITY;
  for (int run = 0; run <= kTimedRuns; run++) {
    const Clock::time_point start = Clock::now();
    if (!engine.multiply(product)) return INFINITY;
    product.device().finish();
    if (run > 0) least = std::min(least, seconds_since(start));
  }
  return least;
}

// Sums of k products of normal noise differ by a few k u between orders of adding.
bool agree(const Array& got, const Array& want, Index k) {
  const Array size = map("abs", {map("-", {got, want}, want)}, want);
  const double unit_roundoff = want.type() == DType::float64 ? 0x1p-53 : 0x1p-24;
  return only_value(reduce("max", size, Along::all, false)) <=
         32 * static_cast<double>(k) * unit_roundoff;
}

// None if there is no room for the trial now.
std::optional<double> gain_in_trial(const Engine& engine, const Placement& where, Index side) {
  const Array got = uninitialised(where, side, side);
  const Array want = uninitialised(where, side, side);
  const Index scratch = engine.scratch({want, want, got});
  if (!Footprint(where.device).add(kTrialMatrices * got.bytes()).add(scratch).fits()) return {};
  const OpScope scope("trial");
  const Array a = normal_noise({1, 0}, where, side, side);
  const Array b = normal_noise({2, 0}, where, side, side);
  const double own_seconds =
      seconds_on(engine, PinnedProduct({a, b, got}, Operands::as_stored).get());

  const PinnedProduct pinned({a, b, want}, Operands::as_stored);
  const Product& product = pinned.get();
  const Engine& rival = first_native_choice(product);
  double rival_seconds = seconds_on(rival, product);
  if (&rival != &tiled_engine()) {
    rival_seconds = std::min(rival_seconds, seconds_on(tiled_engine(), product));
  }
  return agree(got, want, side) ? rival_seconds / own_seconds : 0;
}

double seconds_for_square(const Placement& where, Index side) {
  const PinnedProduct pinned(
      {normal_noise({1, 0}, where, side, side), normal_noise({2, 0}, where, side, side),
       uninitialised(where, side, side)},
      Operands::as_stored);
  const double seconds = seconds_on(first_choice(pinned.get()), pinned.get());
  return std::isinf(seconds) ? seconds_on(tiled_engine(), pinned.get()) : seconds;
}

}  // namespace

bool is_on_trial(const Product& product) {
  const DeviceInfo& device = product.device().info();
  return product.device().tuning().trial(product.type()).side > 0 ||
         (device.kind == "gpu" && !device.is_hopper());
}

// Passes over the operands and the result weigh more as the least side shrinks. A thin product is
// judged as if they had been all of the engine's time in the trial.
bool wins_trial(const Engine& engine, const Product& product) {
  Device& device = product.device();
  const Index side = trial_side(device, product.type());
  if (product.operations() < cube(side)) return false;
  std::optional<double>& known = device.tuning().trial(product.type()).gain;
  if (!known) known = gain_in_trial(engine, {device, product.type(), Home::device}, side);
  const Index least_side = std::min({product.m(), product.n(), product.k(), side});
  return known.value_or(0) * static_cast<double>(least_side) >=
         kLeastGain * static_cast<double>(side);
}

double measured_pace(const Placement& where) {
  for (Index side = kLeastTrialSide;; side *= 2) {
    const double pace = seconds_for_square(where, side) / cube(side);
    const Index next_bytes = kTrialMatrices * 4 * side * side * size_of(where.type);
    if (side == kMostTrialSide || pace * cube(2 * side) > kLongestPacing ||
        !Footprint(where.device).add(next_bytes).fits()) {
      return pace;
    }
  }
}

}  // namespace gpumat
