// R's BLAS on mapped device memory. On a CPU device, mapping copies nothing.

#define STRICT_R_HEADERS
#define USE_FC_LEN_T
#include <R_ext/BLAS.h>

#include <Eigen/Core>
#include <climits>

#include "blas/engine.h"
#include "core/profiler.h"

namespace gpumat {
namespace {

// R's BLAS has no float routines, so floats are widened in blocks of at most this side.
constexpr Index kFloatBlock = 2048;

// A whole buffer, mapped for a scope.
class Mapping {
 public:
  Mapping(const Array& x, cl_mem memory, cl_map_flags flags)
      : queue_(x.device().queue()), memory_(memory) {
    cl_int status = CL_SUCCESS;
    void* data = cl().EnqueueMapBuffer(queue_, memory, CL_TRUE, flags, 0, x.buffer->bytes(), 0,
                                       nullptr, nullptr, &status);
    check(status, "mapping a matrix");
    view_ = {data, x.type(), x.layout};
  }
  ~Mapping() { cl().EnqueueUnmapMemObject(queue_, memory_, view_.data, 0, nullptr, nullptr); }
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;

  const HostView& view() const { return view_; }

 private:
  cl_command_queue queue_;
  cl_mem memory_;
  HostView view_{};
};

// A view with a unit stride as Eigen sees it: transposed, if it is row-major.
template <class T>
auto stored_matrix(const HostView& x) {
  using Matrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic>;
  const Layout cells = x.layout.is_row_major() ? x.layout.transposed() : x.layout;
  return Eigen::Map<Matrix, 0, Eigen::OuterStride<>>(
      static_cast<T*>(x.data) + cells.offset, cells.rows, cells.cols,
      Eigen::OuterStride<>(std::max(cells.col_stride, cells.rows)));
}

template <class T>
bool all_finite(const HostView& x) {
  const auto matrix = stored_matrix<T>(x);
  T zero = 0;
  for (Index col = 0; col < matrix.cols(); col++) zero += (matrix.col(col) * T{0}).sum();
  return zero == 0;
}

// A BLAS may skip zeros, and so miss 0 * Inf. Base R avoids it for such input too.
bool is_safe_for_blas(const HostView& x) {
  const Layout& cells = x.layout;
  if (std::max({cells.rows, cells.cols, cells.row_stride, cells.col_stride}) > INT_MAX)
    return false;
  return x.type == DType::float64 ? all_finite<double>(x) : all_finite<float>(x);
}

struct BlasMatrix {
  bool transposed;
  double* data;
  int rows, cols, lead;  // as stored

  explicit BlasMatrix(const HostView& x) : transposed(x.layout.is_row_major()) {
    auto stored = stored_matrix<double>(x);
    data = stored.data();
    rows = static_cast<int>(stored.rows());
    cols = static_cast<int>(stored.cols());
    lead = static_cast<int>(stored.outerStride());
  }

  const char* flag() const { return transposed ? "T" : "N"; }
};

// c = a * b + beta * c, in double. If it is symmetric, only the upper triangle.
void call_blas(const HostView& a_view, const HostView& b_view, double beta, const HostView& c_view,
               bool symmetric) {
  const BlasMatrix a(a_view);
  const BlasMatrix b(b_view);
  const BlasMatrix c(c_view);
  const int m = static_cast<int>(c_view.layout.rows);
  const int n = static_cast<int>(c_view.layout.cols);
  const int k = static_cast<int>(a_view.layout.cols);
  const double one = 1;
  // clang-format off
  if (n == 1) {
    const int b_step = static_cast<int>(b_view.layout.row_stride);
    const int c_step = 1;
    F77_CALL(dgemv)(a.flag(), &a.rows, &a.cols, &one, a.data, &a.lead, b.data, &b_step, &beta,
                    c.data, &c_step FCONE);
    return;
  }
  const int c_lead = static_cast<int>(c_view.layout.col_stride);
  if (symmetric) {
    F77_CALL(dsyrk)("U", a.flag(), &n, &k, &one, a.data, &a.lead, &beta, c.data, &c_lead
                    FCONE FCONE);
  } else {
    F77_CALL(dgemm)(a.flag(), b.flag(), &m, &n, &k, &one, a.data, &a.lead, b.data, &b.lead, &beta,
                    c.data, &c_lead FCONE FCONE);
  }
  // clang-format on
}

HostView dense_view(Eigen::VectorXd& storage, const Layout& shape) {
  storage.resize(shape.size());
  return {storage.data(), DType::float64, Layout::dense(shape.rows, shape.cols)};
}

HostView widened(const HostView& x, Eigen::VectorXd& storage) {
  if (x.layout.is_row_major()) return widened(x.transposed(), storage).transposed();
  const HostView wide = dense_view(storage, x.layout);
  copy_cells_in_parallel(x, wide);
  return wide;
}

void multiply_floats(const HostView& a, const HostView& b, const HostView& c, bool symmetric) {
  Eigen::VectorXd a_storage;
  Eigen::VectorXd b_storage;
  Eigen::VectorXd c_storage;
  const auto extent = [](Index first, Index all) { return std::min(kFloatBlock, all - first); };
  for (Index col = 0; col < c.layout.cols; col += kFloatBlock) {
    for (Index row = 0; row < (symmetric ? col + 1 : c.layout.rows); row += kFloatBlock) {
      const HostView part =
          c.block({row, col, extent(row, c.layout.rows), extent(col, c.layout.cols)});
      const HostView sums = dense_view(c_storage, part.layout);
      c_storage.setZero();
      for (Index k = 0; k < a.layout.cols; k += kFloatBlock) {
        const Index depth = extent(k, a.layout.cols);
        call_blas(widened(a.block({row, k, part.layout.rows, depth}), a_storage),
                  widened(b.block({k, col, depth, part.layout.cols}), b_storage), 1, sums,
                  symmetric && row == col);
      }
      copy_cells_in_parallel(sums, part);
    }
  }
}

void mirror_upper_triangle(const HostView& c) {
  constexpr Index kStrip = 32;
  for (Index first = 0; first < c.layout.cols; first += kStrip) {
    const Index width = std::min(kStrip, c.layout.cols - first);
    copy_cells(c.block({0, first, first, width}).transposed(), c.block({first, 0, width, first}));
    for (Index i = 1; i < width; i++) {
      copy_cells(c.block({first, first + i, i, 1}).transposed(), c.block({first + i, first, 1, i}));
    }
  }
}

class HostEngine final : public Engine {
 public:
  std::string_view name() const override { return "host"; }

  // One buffer cannot be mapped to read and to write at once.
  bool accepts(const Product& product) const override {
    return product.is_plain() && product.c.buffer != product.a.buffer &&
           product.c.buffer != product.b.buffer;
  }

  bool is_fastest_for(const Product& product) const override {
    return product.device().info().kind == "cpu";
  }

  bool multiply(const Product& product) const override {
    return multiply_mapped(product.is_gemv() ? product.with_columns() : product);
  }

 private:
  static bool multiply_mapped(const Product& product) {
    const Mapping a(product.a, product.a_memory, CL_MAP_READ);
    const Mapping b(product.b, product.b_memory, CL_MAP_READ);
    if (!is_safe_for_blas(a.view()) || !(product.symmetric || is_safe_for_blas(b.view()))) {
      return false;
    }
    const Mapping c(product.c, product.c_memory, CL_MAP_WRITE);
    const PhaseTimer timer(Phase::kernel, product.bytes());
    if (product.type() == DType::float64) {
      call_blas(a.view(), b.view(), 0, c.view(), product.symmetric);
    } else {
      multiply_floats(a.view(), b.view(), c.view(), product.symmetric);
    }
    if (product.symmetric) mirror_upper_triangle(c.view());
    return true;
  }
};

}  // namespace

const Engine& host_engine() {
  static const HostEngine engine;
  return engine;
}

}  // namespace gpumat
