#include "linalg/tridiagonal.h"

#define USE_FC_LEN_T
#include <R_ext/Lapack.h>

#include <Eigen/Eigenvalues>
#include <numeric>

#include "core/error.h"
#include "core/parallel.h"
#include "linalg/rank_one.h"
#include "linalg/scratch.h"

namespace gpumat {
namespace {

// Up to this side, the QR algorithm on the host beats another level of merging.
constexpr Index kLeafSide = 64;

// A stretch of the diagonal, solved. Its values fall, as its vectors do on the device.
struct Part {
  Index first, size;
  std::vector<double> values, top_row, bottom_row;
};

[[noreturn]] void refuse_unconverged() {
  throw Error("numeric", "The eigenvalues did not converge. Try eigen(x[]) on the host.");
}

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

Work uploaded(double* cells, Index rows, Index cols, const Placement& where) {
  Work x(where, rows, cols);
  where.device.transfers().upload({cells, DType::float64, x.layout()}, x.memory(), where.type);
  return x;
}

// Each part's vectors lie in its diagonal block of `from`, and go to that of `to`. `scratch` has
// room for two such blocks.
Part merged(const Part& upper, const Part& lower, double coupling, const Work& from, const Work& to,
            double* scratch) {
  const Index n = upper.size + lower.size;
  const auto joined = [](std::vector<double> a, const std::vector<double>& b, double sign) {
    for (const double value : b) a.push_back(sign * value);
    return a;
  };
  double* weights = scratch;
  std::optional<std::vector<double>> values =
      solve_rank_one(joined(upper.values, lower.values, 1),
                     joined(upper.bottom_row, lower.top_row, coupling < 0 ? -1 : 1),
                     std::abs(coupling), weights, scratch + n * n);
  if (!values) refuse_unconverged();

  Part whole{upper.first, n, std::move(*values), std::vector<double>(n), std::vector<double>(n)};
  share_out(n, [&](Index j) {
    const double* column = weights + j * n;
    whole.top_row[j] = std::inner_product(upper.top_row.begin(), upper.top_row.end(), column, 0.0);
    whole.bottom_row[j] = std::inner_product(lower.bottom_row.begin(), lower.bottom_row.end(),
                                             column + upper.size, 0.0);
  });
  const Work on_device = uploaded(weights, n, n, to.placement());
  for (const Part* part : {&upper, &lower}) {
    to.block({part->first, whole.first, part->size, n})
        .assign_product(from.block({part->first, part->first, part->size, part->size}),
                        on_device.rows_from(part->first - whole.first, part->size));
  }
  return whole;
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

std::vector<double> eigenvalues(Tridiagonal bands) {
  const OpScope scope("tridiagonal");
  const PhaseTimer timer(Phase::host);
  const auto n = static_cast<int>(bands.diagonal.size());
  int failure = 0;
  F77_CALL(dsterf)(&n, bands.diagonal.data(), bands.below.data(), &failure);
  if (failure != 0) refuse_unconverged();
  return {bands.diagonal.rbegin(), bands.diagonal.rend()};
}

Eigensystem eigensystem(Tridiagonal bands, const Placement& where) {
  const OpScope scope("tridiagonal");
  const auto n = static_cast<Index>(bands.diagonal.size());
  Work vectors(where, n, n);
  Work spare(where, n, n);
  std::vector<Part> parts = cut(bands);

  const auto scratch = host_scratch(n * std::max(2 * n, kLeafSide));
  double* cells = scratch.get();
  std::fill_n(cells, n * kLeafSide, 0.0);
  share_out(
      static_cast<Index>(parts.size()),
      [&](Index i) { solve_leaf(bands, parts[i], cells + parts[i].first * kLeafSide); }, 1);
  const Work on_device = uploaded(cells, n * kLeafSide, 1, where);
  for (const Part& part : parts) {
    vectors.block({part.first, part.first, part.size, part.size})
        .assign(on_device.with({part.size, part.size, 1, part.size, part.first * kLeafSide}));
  }

  for (; parts.size() > 1; std::swap(vectors, spare)) {
    for (std::size_t i = 0; 2 * i < parts.size(); i++) {
      const Part& lower = parts[2 * i + 1];
      parts[i] = merged(parts[2 * i], lower, bands.below[lower.first - 1], vectors, spare, cells);
    }
    parts.resize(parts.size() / 2);
  }
  return {parts[0].values, vectors};
}

}  // namespace gpumat
