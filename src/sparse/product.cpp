#include "sparse/product.h"

#include "blas/product.h"
#include "fuse/convert.h"
#include "fuse/reduce.h"
#include "memory/footprint.h"
#include "sparse/structure.h"
#include "sparse/times_dense.h"
#include "sparse/times_sparse.h"

namespace gpumat {
namespace {

// Even where doubles are slow, a dense product does a few multiplications in the time of one
// sparse.
constexpr double kNearlyFull = 0.25;

// With fewer columns, making the matrix dense takes longer than the sparse product.
constexpr Index kLeastColumnsForDense = 16;

bool is_nearly_full(const Csr& x) {
  const double cells = static_cast<double>(x.rows()) * static_cast<double>(x.cols());
  return x.entries() > 0 && static_cast<double>(x.entries()) >= kNearlyFull * cells;
}

// For m x k times k x n: each operand in both forms, and the result in both.
bool fits_as_dense(Device& device, DType type, Index m, Index k, Index n) {
  Footprint footprint(device);
  for (const Index cells : {m * k, k * n, m * n}) {
    const Index bytes = cells * size_of(type);
    footprint.add(bytes).add(bytes).add(bytes);
  }
  return footprint.fits();
}

}  // namespace

Array multiply(const Csr& a, const Array& b, DType type) {
  const OpScope scope(b.cols() == 1 ? "spmv" : "spmm", "sparse");
  const Placement where{a.device(), type, Home::device};
  // A zero that is not stored leaves an infinite or missing factor out, and a stored one would not.
  if (b.cols() >= kLeastColumnsForDense && is_nearly_full(a) &&
      fits_as_dense(a.device(), type, a.rows(), a.cols(), b.cols()) && is_finite(b)) {
    return multiply(to_dense(a), b, where, "");
  }
  const bool reads_well = b.cols() == 1 || b.layout.col_stride == 1;
  const Work x = Work::reading(reads_well ? b : copied(b.transposed()).transposed(), type);
  const Work y =
      b.cols() == 1 ? Work(where, a.rows(), 1) : Work(where, b.cols(), a.rows()).transposed();
  assign_product(y, in_type(a, type), x);
  return y.array();
}

Csr multiply(const Csr& a, const Csr& b, DType type) {
  const OpScope scope("spgemm", "sparse");
  if (is_nearly_full(a) && is_nearly_full(b) && a.rows() * b.cols() <= kMostEntries &&
      fits_as_dense(a.device(), type, a.rows(), a.cols(), b.cols()) && is_finite(a.values) &&
      is_finite(b.values)) {
    return to_sparse(multiply(to_dense(a), to_dense(b), {a.device(), type, Home::device}, ""));
  }
  return product_by_terms(in_type(a, type), in_type(b, type));
}

}  // namespace gpumat
