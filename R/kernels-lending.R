#' gpumat's objects in another package's C++
#'
#' With `LinkingTo: gpumat, Rcpp` and `Imports: gpumat`, `#include <gpumat.h>` shows a device object
#' as a `cl_mem` or as a ViennaCL object, without a copy. To call OpenCL or ViennaCL, bring
#' OpenCL's headers and link with it yourself.
#'
#' | C++ | Gives |
#' |---|---|
#' | `gpumat::Pinned<T> x(object)` | the object, held on its device until `x` goes out of scope |
#' | `gpumat::Pinned<T> x(object, gpumat::Access::write)` | the same, to [overwrite][inplace] |
#' | `x.cells()` | its `memory`, extents, `offset` and strides, and its `context` and `queue` |
#' | `x.matrix()`, `x.vector()` | a `viennacl::matrix_base<T>` or `vector_base<T>` over it |
#' | `gpumat::new_matrix<T>(rows, cols, beside)` | a `vclMatrix` of zeros on `beside`'s device |
#' | `gpumat::new_vector<T>(length, beside)` | the same as a `vclVector` |
#'
#' `T` is `double`, `float` or `int`. An object of another type, or one that does not fit, is an R
#' error. For the ViennaCL views, define `VIENNACL_WITH_OPENCL` and link to RViennaCL too.
#'
#' ```cpp
#' // [[Rcpp::export]]
#' SEXP product(SEXP x, SEXP y) {
#'   gpumat::Pinned<double> a(x), b(y);
#'   const Rcpp::RObject z = gpumat::new_matrix<double>(a.cells().rows, b.cells().cols, x);
#'   gpumat::Pinned<double> c(z, gpumat::Access::write);
#'   c.matrix() = viennacl::linalg::prod(a.matrix(), b.matrix());
#'   return z;
#' }
#' ```
#'
#' @section Rules:
#' * Put work on the `queue` of `cells()`. It then needs no waiting, before or after.
#' * Do not pass an object to R code while it is pinned to write.
#' * Temporaries that ViennaCL makes are outside the [budget][gpuMemoryLimit]. Assigning `trans(a)`
#'   gives a view such a temporary in place of its memory, so the object does not change.
#' @return See the table.
#' @examples
#' file.exists(system.file("include", "gpumat.h", package = "gpumat"))
#' @name gpumat.h
NULL

# Compiled packages call these two, so they keep their names and arguments.

lend <- function(object, type, to_write) {
  check_device(object)
  check_element_type(object, type, "This compiled code")
  cpp_lend(object, to_write)
}

zeros_beside <- function(object, extents, type) {
  for (extent in extents) check_whole(extent, 0, max_length)
  construct(0L, extents, NULL, type, "vcl", cpp_context(check_device(object)))
}
