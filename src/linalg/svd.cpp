// The polar decomposition by the QDWH iteration, and then the eigenvectors of its symmetric factor
// (Nakatsukasa and Higham, 2013).

#include "linalg/svd.h"

#include "fuse/random.h"
#include "linalg/cholesky.h"
#include "linalg/eigen.h"
#include "linalg/qr.h"
#include "linalg/reflectors.h"
#include "linalg/scaling.h"
#include "linalg/triangular.h"

namespace gpumat {
namespace {

// Up to this weight, I + c x'x is well enough conditioned for the cheaper, Cholesky step.
constexpr double kMostCholeskyWeight = 100;

constexpr RandomKey kMixingKey = {1, 0};

// Overwrites `a` with its QR factors, without pivoting.
Reflectors reflectors_of(const Work& a) {
  const Work leading = Work::uploaded(factor_qr(a, 0).leading, a.placement());
  return {a, leading.rows_from(0, std::min(a.cols(), a.rows() - 1))};
}

Work blended(double alpha, const Work& x, double beta, const Work& y) {
  const DType type = x.array().type();
  const auto times = [type](const Work& z, double factor) {
    return map("*", {z.array(), Scalar::of(factor, type)}, z.array());
  };
  return Work::reading(map("+", {times(x, alpha), times(y, beta)}, x.array()), type);
}

Work product(const Work& a, const Work& b) {
  Work c(a.placement(), a.rows(), b.cols());
  c.assign_product(a, b);
  return c;
}

double frobenius_norm(const Work& x) {
  return std::sqrt(reduced("sum", "square", x, Along::all)[0]);
}

// The step x (a I + b x'x) (I + c x'x)^-1 that best lifts singular values from between `low` and 1
// towards 1.
struct HalleyStep {
  explicit HalleyStep(double low) {
    const double square = low * low;
    const double gamma = std::cbrt(4 * (1 - square) / (square * square));
    const double root = std::sqrt(1 + gamma);
    a = root + std::sqrt(8 - 4 * gamma + 8 * (2 - square) / (square * root)) / 2;
    b = (a - 1) * (a - 1) / 4;
    c = a + b - 1;
  }

  double of(double value) const {
    return value * (a + b * value * value) / (1 + c * value * value);
  }

  // It may overwrite `x`.
  Work of(const Work& x) const { return c > kMostCholeskyWeight ? by_qr(x) : by_cholesky(x); }

  Work by_qr(const Work& x) const {
    const Index n = x.rows();
    const Work stacked(x.placement(), 2 * n, n);
    stacked.rows_from(0, n).assign_times(x, std::sqrt(c));
    stacked.rows_from(n, n).assign(Work::identity(x.placement(), n, n));
    const Work q = reflectors_of(stacked).first_columns(n);
    x.blend_product((a - b / c) / std::sqrt(c), q.rows_from(0, n), q.rows_from(n, n).transposed(),
                    b / c);
    return x;
  }

  Work by_cholesky(const Work& x) const {
    const Work products = Work::identity(x.placement(), x.rows(), x.rows());
    products.blend_product(c, x.transposed(), x, 1);
    const Work r = cholesky_factor(products);
    const Work& damped = products;
    damped.assign(x);
    solve_triangular(r.transposed(), Triangle::lower, Diagonal::stored, damped.transposed());
    solve_triangular(r, Triangle::upper, Diagonal::stored, damped.transposed());
    return blended(b / c, x, a - b / c, damped);
  }

  double a, b, c;
};

// The orthogonal polar factor of a square matrix, which it spoils, whose norm is at most 1.
// Singular values below epsilon fall short of 1.
Work polar_factor(Work x) {
  const double epsilon = epsilon_of(x.array().type());
  for (double low = epsilon; 1 - low > 5 * epsilon;) {
    const HalleyStep step(low);
    x = step.of(x);
    low = step.of(low);
  }
  return x;
}

struct Polar {
  Work orthogonal, symmetric;
};

// The first steps' QR has no pivoting, which is unstable if neighbouring columns are nearly alike.
// The second factor is then not symmetric, and the work is done again on a random mix of columns.
Polar polar_decomposition(const Work& x, double size) {
  const Index n = x.rows();
  const DType type = x.array().type();
  const auto unit = [&] {
    Work scaled(x.placement(), n, n);
    scaled.assign_times(x, size > 0 ? 1 / size : 1);
    return scaled;
  };
  Work polar = polar_factor(unit());
  const Work factor = product(polar.transposed(), x);
  if (frobenius_norm(blended(1, factor, -1, factor.transposed())) >
      4 * std::sqrt(static_cast<double>(n)) * epsilon_of(type) * size) {
    const Reflectors mix =
        reflectors_of(Work::reading(normal_noise(kMixingKey, x.placement(), n, n), type));
    polar = unit();
    mix.apply_to(polar.transposed(), true);
    polar = polar_factor(polar);
    mix.apply_to(polar.transposed(), false);
    factor.assign_product(polar.transposed(), x);
  }
  return {polar, blended(0.5, factor, 0.5, factor.transposed())};
}

// An orthogonal matrix that keeps those columns of `u` which are orthonormal already.
Work completed(const Work& u) {
  Work q = reflectors_of(u).first_columns(u.cols());
  std::vector<double> signs = u.diagonal().values();
  for (double& sign : signs) sign = sign < 0 ? -1 : 1;
  q.scale_columns(signs);
  return q;
}

SingularSystem of_square(const Work& x, bool with_vectors) {
  const double size = frobenius_norm(x);
  const Polar polar = polar_decomposition(x, size);
  Eigensystem system = symmetric_eigensystem(polar.symmetric.array(), x.placement(), with_vectors);
  for (double& value : system.values) value = std::abs(value);
  system.sort();
  if (!system.vectors) return {system.values, {}, {}};
  const Work u = product(polar.orthogonal, *system.vectors);
  const bool fell_short = system.values.back() <= 100 * epsilon_of(x.array().type()) * size;
  return {system.values, fell_short ? completed(u) : u, system.vectors};
}

// Spoils `x`, which has no more columns than rows.
SingularSystem of_tall(const Work& x, Index nu, Index nv) {
  const Index n = x.cols();
  if (x.rows() == n) return of_square(x, nu + nv > 0);
  const Reflectors q = reflectors_of(x);
  const Work r(x.placement(), n, n);
  r.transposed().assign_lower(x.rows_from(0, n).transposed(), x.diagonal());
  SingularSystem system = of_square(r, nu + nv > 0);
  if (system.u && nu > 0) {
    const Work u = Work::identity(x.placement(), x.rows(), nu);
    u.block({0, 0, n, std::min(nu, n)}).assign(system.u->cols_from(0, std::min(nu, n)));
    q.apply_to(u, false);
    system.u = u;
  }
  return system;
}

std::optional<Work> first_columns(const std::optional<Work>& vectors, Index count) {
  if (!vectors || count == 0) return std::nullopt;
  if (count == vectors->cols()) return vectors;
  return Work::copy_of(vectors->cols_from(0, count).array(), vectors->placement());
}

}  // namespace

SingularSystem singular_system(const Array& x, const Placement& where, Index nu, Index nv) {
  if (x.rows() < x.cols()) {
    SingularSystem system = singular_system(x.transposed(), where, nv, nu);
    std::swap(system.u, system.v);
    return system;
  }
  const Work a = Work::copy_of(x, where);
  const double factor = normalise(a);
  SingularSystem system = of_tall(a, nu, nv);
  for (double& value : system.values) value /= factor;
  return {system.values, first_columns(system.u, nu), first_columns(system.v, nv)};
}

}  // namespace gpumat
