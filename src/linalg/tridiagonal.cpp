#include "linalg/tridiagonal.h"

#include <Eigen/Eigenvalues>

#include "core/parallel.h"
#include "core/profiler.h"
#include "linalg/merges.h"

namespace gpumat {
namespace {

// Up to this side, the QR algorithm on the host beats another level of merging.
constexpr Index kLeafSide = 64;

// Writes the part's vectors as a dense matrix.
void solve_leaf(const Tridiagonal& bands, Part& part, double* vectors) {
  using Vector = Eigen::Map<const Eigen::VectorXd>;
  const Eigen::VectorXd diagonal = Vector(&bands.diagonal[part.first], part.size);
  const Eigen::VectorXd below = Vector(&bands.below[part.first], part.size - 1);
  // Eigen's test for convergence takes the largest value to be near 1.
  const double scale = std::max({diagonal.lpNorm<Eigen::Infinity>(),
                                 part.size > 1 ? below.lpNorm<Eigen::Infinity>() : 0, 0x1p-500});
  Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver;
  solver.computeFromTridiagonal(diagonal / scale, below / scale);
  if (solver.info() != Eigen::Success) refuse_unconverged();
  for (Index j = part.size - 1; j >= 0; j--, vectors += part.size) {
    std::copy_n(solver.eigenvectors().col(j).data(), part.size, vectors);
    part.values.push_back(solver.eigenvalues()[j] * scale);
    part.top_row.push_back(vectors[0]);
    part.bottom_row.push_back(vectors[part.size - 1]);
  }
}

// Gives their vectors, each as a dense matrix that starts at kLeafSide times its first row.
std::vector<double> solve_leaves(const Tridiagonal& bands, std::vector<Part>& parts) {
  const PhaseTimer timer(Phase::host);
  std::vector<double> cells(bands.diagonal.size() * kLeafSide);
  share_out(
      static_cast<Index>(parts.size()),
      [&](Index i) { solve_leaf(bands, parts[i], &cells[parts[i].first * kLeafSide]); }, 1);
  return cells;
}

Work own_block(const Work& x, const Part& part) {
  return x.block({part.first, part.first, part.size, part.size});
}

// Merges the parts into one, and gives its vectors.
Work merge_with_vectors(std::vector<Part>& parts, const Work& leaves,
                        const std::vector<double>& below) {
  const auto n = static_cast<Index>(below.size());
  const Placement where = leaves.placement();
  Work vectors(where, n, n);
  Work spare(where, n, n);
  const Work mixtures(where, n, n);
  for (const Part& part : parts) {
    own_block(vectors, part)
        .assign(leaves.with({part.size, part.size, 1, part.size, part.first * kLeafSide}));
  }
  for (; parts.size() > 1; std::swap(vectors, spare)) {
    std::vector<Part> merged = merge_pairs(parts, below, where, &mixtures);
    for (std::size_t i = 0; i < parts.size(); i++) {
      const Region rows{parts[i].first, merged[i / 2].first, parts[i].size, merged[i / 2].size};
      spare.block(rows).assign_product(own_block(vectors, parts[i]),
                                       mixtures.transposed().block(rows));
    }
    parts = std::move(merged);
  }
  return vectors;
}

// A power of two of parts, of nearly equal sizes. Each cut takes its coupling off the diagonal.
std::vector<Part> cut(Tridiagonal& bands) {
  const auto n = static_cast<Index>(bands.diagonal.size());
  const Index count = next_power_of_two(ceil_div(n, kLeafSide));
  std::vector<Part> parts;
  for (Index i = 0; i < count; i++) {
    const Index first = n * i / count;
    parts.push_back({first, n * (i + 1) / count - first, {}, {}, {}});
    if (i == 0) continue;
    bands.diagonal[first - 1] -= std::abs(bands.below[first - 1]);
    bands.diagonal[first] -= std::abs(bands.below[first - 1]);
  }
  return parts;
}

}  // namespace

Eigensystem eigensystem(Tridiagonal bands, const Placement& where, bool with_vectors) {
  const OpScope scope("tridiagonal");
  std::vector<Part> parts = cut(bands);
  std::vector<double> leaves = solve_leaves(bands, parts);
  Eigensystem system;
  if (with_vectors) {
    system.vectors =
        merge_with_vectors(parts, Work::uploaded(std::move(leaves), where), bands.below);
  }
  while (parts.size() > 1) parts = merge_pairs(parts, bands.below, where, nullptr);
  system.values = parts[0].values;
  system.sort();
  return system;
}

}  // namespace gpumat
