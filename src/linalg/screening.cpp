#include "linalg/screening.h"

#include "core/error.h"
#include "core/profiler.h"
#include "fuse/convert.h"
#include "index/items.h"
#include "linalg/square.h"

namespace gpumat {
namespace {

// As in screening.cl.
constexpr Index kGroup = 32, kRun = 8;

Work whole(const Array& x, DType type) { return Work::reading(x.is_whole() ? x : copied(x), type); }

struct Factors {
  Factors(const Array& left, const Array& right)
      : a(whole(left, DType::float32)), b(whole(right, DType::float32)), square(a.device()) {
    if (a.rows() % kGroup != 0 || b.rows() % kGroup != 0 || a.cols() != b.cols()) {
      throw ShapeError("Points are screened in whole groups, with the same columns.");
    }
  }

  cl_kernel kernel(const char* name) const {
    return a.kernel(name, square.program("screening.cl", DType::float32));
  }

  double seconds_for(Index products) const {
    const double operations = 2 * static_cast<double>(products) * static_cast<double>(a.cols());
    return a.device().seconds_at_worst(operations, DType::float32);
  }

  const Work a, b;
  const Square square;
};

}  // namespace

Array least_products(const Array& a, const Array& b, Index count) {
  const OpScope scope("screen");
  const Factors factors(a, b);
  const Work least(factors.a.placement(), a.rows() / kGroup, count);
  const Index span = factors.square.span;
  const Index zones = ceil_div(least.rows(), span) * ceil_div(b.rows(), kRun * span);
  a.device().launch(factors.kernel("least_products"),
                    {factors.square.threads(), zones, 1, factors.seconds_for(a.rows() * count)},
                    {least.memory(), factors.a.memory(), factors.b.memory(), a.rows(), b.rows(),
                     count, as_int(a.cols())},
                    a.bytes() + b.bytes() + least.array().bytes());
  return least.array();
}

Array listed_products(const Array& a, const Array& b, const Array& rows) {
  const OpScope scope("screen");
  const Factors factors(a, b);
  const Work listed = whole(rows, DType::integer);
  const Work products(factors.a.placement(), rows.rows(), rows.cols());
  const Index threads = a.device().group_size();
  a.device().launch(factors.kernel("listed_products"),
                    {threads, ceil_div(rows.size(), threads), 1, factors.seconds_for(rows.size())},
                    {products.memory(), factors.a.memory(), factors.b.memory(), listed.memory(),
                     a.rows(), b.rows(), rows.rows(), rows.size(), as_int(a.cols())},
                    2 * rows.bytes());
  return products.array();
}

}  // namespace gpumat
