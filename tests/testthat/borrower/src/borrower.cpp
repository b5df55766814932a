#define VIENNACL_WITH_OPENCL
#include <gpumat.h>

#include <viennacl/linalg/prod.hpp>

using gpumat::Access;
using gpumat::Pinned;

extern "C" SEXP times_vector(SEXP x, SEXP v) {
  BEGIN_RCPP
  Pinned<double> matrix(x);
  Pinned<double> vector(v);
  const Rcpp::RObject result = gpumat::new_vector<double>(matrix.cells().rows, x);
  Pinned<double> out(result, Access::write);
  out.vector() = viennacl::linalg::prod(matrix.matrix(), vector.vector());
  return result;
  END_RCPP
}

extern "C" SEXP halved(SEXP x) {
  BEGIN_RCPP
  Pinned<double> in(x);
  const Rcpp::RObject result = gpumat::new_matrix<double>(in.cells().rows, in.cells().cols, x);
  Pinned<double> out(result, Access::write);
  out.matrix() += 0.5 * in.matrix();
  return result;
  END_RCPP
}

// Calls an R function while it holds the memory, and then writes there.
extern "C" SEXP set_first(SEXP x, SEXP value, SEXP meanwhile) {
  BEGIN_RCPP
  const Pinned<int> pinned(x, Access::write);
  const Rcpp::RObject seen = Rcpp::Function(meanwhile)();
  const gpumat_cells& cells = pinned.cells();
  if (clEnqueueWriteBuffer(cells.queue, cells.memory, CL_TRUE, cells.offset * sizeof(int),
                           sizeof(int), INTEGER(value), 0, nullptr, nullptr) != CL_SUCCESS) {
    Rcpp::stop("The write failed.");
  }
  return seen;
  END_RCPP
}
