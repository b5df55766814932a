#include "vcl/iterative.h"

#include <cmath>
#include <limits>
#include <set>

#include "vcl/viennacl.h"

#include <viennacl/linalg/bicgstab.hpp>
#include <viennacl/linalg/cg.hpp>
#include <viennacl/linalg/gmres.hpp>

namespace gpumat {
namespace {

// GMRES keeps this many vectors, and then restarts.
constexpr Index kKrylovLength = 30;

template <class T>
Work work_of(const viennacl::vector_base<T>& x) {
  return SolverScope::current().vector_in(x.handle().opencl_handle().get(),
                                          static_cast<Index>(x.size()));
}

// A matrix that ViennaCL knows only by its products. Our own are faster than its, and balanced.
struct Matrix {
  const Operator& multiply;
  std::size_t rows;

  std::size_t size1() const { return rows; }

  template <class T>
  void apply(const viennacl::vector_base<T>& x, viennacl::vector_base<T>& y) const {
    multiply(work_of(y), work_of(x));
  }
};

struct Preconditioner {
  const Operator& multiply;

  template <class T>
  void apply(viennacl::vector<T>& x) const {
    if (!multiply) return;
    const Work y = work_of(x);
    multiply(y, Work::copy_of(y.array(), y.placement()));
  }
};

// Some of ViennaCL's temporaries are made in its current context.
void make_current(Device& device) {
  static std::set<int> known;
  if (known.insert(device.index()).second) {
    viennacl::ocl::setup_context(device.index(), device.context(), device.info().id,
                                 device.queue());
    viennacl::ocl::get_context(device.index()).cache_path("");
  }
  viennacl::ocl::switch_context(device.index());
}

template <class T>
Iterated solve_in(const Operator& a, const Operator& preconditioner, const Work& b,
                  const Iteration& iteration) {
  using Vector = viennacl::vector<T>;
  namespace linalg = viennacl::linalg;
  const auto rows = static_cast<std::size_t>(b.rows());
  const auto most = static_cast<unsigned>(iteration.most_steps);
  const Vector side(SolverScope::current().lend(b), rows);
  Progress progress("iterating", iteration.most_steps);
  const auto is_hopeless = [](const Vector& /*x*/, T residual, void* progress) {
    static_cast<Progress*>(progress)->step();
    return !std::isfinite(residual);
  };
  const auto run = [&](const auto& tag) {
    const Vector x = linalg::detail::solve_impl(
        Matrix{a, rows}, side, tag, Preconditioner{preconditioner}, +is_hopeless, &progress);
    return Iterated{work_of(x).array(), static_cast<Index>(tag.iters())};
  };
  if (iteration.method == "cg") {
    const linalg::cg_tag tag(iteration.tolerance, most);
    tag.iters(0);
    return run(tag);
  }
  if (iteration.method == "bicgstab") return run(linalg::bicgstab_tag(iteration.tolerance, most));
  // It takes whole cycles. Its estimate comes from a cosine, so it has only half of the digits, and
  // going on past an exact solution would give NaN.
  const double resolvable = 8 * std::sqrt(std::numeric_limits<T>::epsilon());
  const auto cycle =
      static_cast<unsigned>(std::min({kKrylovLength, b.rows(), iteration.most_steps}));
  return run(
      linalg::gmres_tag(std::max(iteration.tolerance, resolvable), most - most % cycle, cycle));
}

Iterated solve_in_its_type(const Operator& a, const Operator& preconditioner, const Work& b,
                           const Iteration& iteration) {
  SolverScope scope(b.placement());
  make_current(b.device());
  const auto solve = b.array().type() == DType::float64 ? solve_in<double> : solve_in<float>;
  return solve(a, preconditioner, b, iteration);
}

}  // namespace

Iterated iterate(const Operator& a, const Operator& preconditioner, const Work& b,
                 const Iteration& iteration) {
  const OpScope scope(iteration.method, "ViennaCL");
  SolverScope::check_length(b.rows(), b.array().type());
  if (iteration.method == "cg" || !preconditioner) {
    return solve_in_its_type(a, preconditioner, b, iteration);
  }
  // ViennaCL preconditions these from the left, and would then stop by another residual than b's.
  const Work between(b.placement(), b.rows(), 1);
  const Operator from_the_right = [&](const Work& y, const Work& x) {
    preconditioner(between, x);
    a(y, between);
  };
  const Iterated found = solve_in_its_type(from_the_right, nullptr, b, iteration);
  preconditioner(between, Work::reading(found.x, b.array().type()));
  return {between.array(), found.steps};
}

}  // namespace gpumat
