#include "linalg/rank_one.h"

#define USE_FC_LEN_T
#include <R_ext/Lapack.h>

#include <atomic>
#include <cmath>
#include <limits>
#include <numeric>

#include "core/parallel.h"
#include "core/profiler.h"

namespace gpumat {
namespace {

using Values = std::vector<double>;

struct Rotation {
  Index first, second;
  double cosine, sine;
};

std::vector<Index> rising_order(const Values& values) {
  std::vector<Index> order(values.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](Index i, Index j) { return values[i] < values[j]; });
  return order;
}

double largest_size(const Values& values) {
  const auto [least, greatest] = std::minmax_element(values.begin(), values.end());
  return std::max(-*least, *greatest);
}

// Takes out the coordinates that are eigenvectors already: those with a tiny z, and one of each
// pair with nearly equal d, once a rotation has given its z to the other. The rest have a d that
// rises.
std::vector<Index> deflate(Values& d, Values& z, double rho, std::vector<Rotation>& rotations) {
  const double tolerance =
      4 * std::numeric_limits<double>::epsilon() * std::max(largest_size(d), rho * largest_size(z));
  std::vector<Index> kept;
  for (const Index i : rising_order(d)) {
    if (rho * std::abs(z[i]) <= tolerance) continue;
    if (!kept.empty()) {
      const Index last = kept.back();
      const double length = std::hypot(z[i], z[last]);
      const double cosine = z[i] / length;
      const double sine = -z[last] / length;
      const double gap = d[i] - d[last];
      if (std::abs(gap * cosine * sine) <= tolerance) {
        rotations.push_back({last, i, cosine, sine});
        d[last] += gap * sine * sine;
        d[i] -= gap * sine * sine;
        z[i] = length;
        kept.pop_back();
      }
    }
    kept.push_back(i);
  }
  return kept;
}

// The problem that is left. Column j of `gaps` is the poles less root j, to full relative accuracy.
struct Secular {
  Values poles, weights, roots;
  double* gaps = nullptr;

  Index size() const { return static_cast<Index>(poles.size()); }

  bool find_roots(double rho) {
    const auto n = static_cast<int>(size());
    roots.resize(n);
    std::atomic<bool> converged = true;
    share_out(n, [&](Index j) {
      const auto number = static_cast<int>(j + 1);
      int failure = 0;
      constexpr auto* find_root = F77_NAME(dlaed4);
      find_root(&n, &number, poles.data(), weights.data(), gaps + j * n, &rho, &roots[j], &failure);
      if (failure != 0) converged = false;
    });
    return converged;
  }

  // The weights for which the computed roots are exact. With them the vectors come out orthogonal
  // (Gu and Eisenstat, 1994).
  void fit_weights() {
    constexpr Index kRowsPerTask = 64;
    const Index n = size();
    share_out(
        ceil_div(n, kRowsPerTask),
        [&](Index task) {
          const Index first = task * kRowsPerTask;
          const Index end = std::min(n, first + kRowsPerTask);
          Values products(kRowsPerTask, 1);
          for (Index j = 0; j < n; j++) {
            for (Index i = first; i < end; i++) {
              products[i - first] *= gaps[i + j * n] / (i == j ? -1 : poles[i] - poles[j]);
            }
          }
          for (Index i = first; i < end; i++)
            weights[i] = std::copysign(std::sqrt(products[i - first]), weights[i]);
        },
        1);
  }

  void write_vector(Index j, const std::vector<Index>& places, double* vector) const {
    const Index n = size();
    double squares = 0;
    for (Index i = 0; i < n; i++) {
      // For one or two poles, LAPACK gives the vector in place of the gaps.
      const double value = n <= 2 ? gaps[i + j * n] : weights[i] / gaps[i + j * n];
      vector[places[i]] = value;
      squares += value * value;
    }
    const double scale = 1 / std::sqrt(squares);
    for (const Index place : places) vector[place] *= scale;
  }
};

}  // namespace

std::optional<Values> solve_rank_one(Values d, Values z, double rho, double* vectors,
                                     double* scratch) {
  const PhaseTimer timer(Phase::host);
  const auto n = static_cast<Index>(d.size());
  // LAPACK wants z of unit length, and values near 1.
  const double squares = std::inner_product(z.begin(), z.end(), z.begin(), 0.0);
  const double scale =
      std::max({largest_size(d), rho * squares, std::numeric_limits<double>::min()});
  for (double& value : z) value /= std::sqrt(squares);
  for (double& value : d) value /= scale;
  rho *= squares / scale;

  std::vector<Rotation> rotations;
  const std::vector<Index> kept = deflate(d, z, rho, rotations);
  Secular secular;
  secular.gaps = scratch;
  for (const Index i : kept) {
    secular.poles.push_back(d[i]);
    secular.weights.push_back(z[i]);
  }
  if (!secular.find_roots(rho)) return std::nullopt;
  if (secular.size() > 2) secular.fit_weights();
  std::vector<Index> root_of(n, -1);
  for (Index j = 0; j < secular.size(); j++) {
    root_of[kept[j]] = j;
    d[kept[j]] = secular.roots[j];
  }

  const std::vector<Index> order = rising_order(d);
  Values values(n);
  share_out(n, [&](Index column) {
    const Index i = order[n - 1 - column];
    double* vector = vectors + column * n;
    values[column] = d[i] * scale;
    std::fill_n(vector, n, 0.0);
    vector[i] = 1;
    if (root_of[i] >= 0) secular.write_vector(root_of[i], kept, vector);
    for (auto turn = rotations.rbegin(); turn != rotations.rend(); ++turn) {
      const double first = vector[turn->first];
      vector[turn->first] = turn->cosine * first - turn->sine * vector[turn->second];
      vector[turn->second] = turn->sine * first + turn->cosine * vector[turn->second];
    }
  });
  return values;
}

}  // namespace gpumat
