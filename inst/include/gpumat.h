// gpumat's objects for the C++ code of other packages, without a copy. See ?"gpumat.h".

#ifndef GPUMAT_H
#define GPUMAT_H

#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 120
#endif

#include <Rcpp.h>

// Only a package that calls OpenCL itself needs its headers.
#if defined(__APPLE__)
#include <OpenCL/cl.h>
#elif __has_include(<CL/cl.h>)
#include <CL/cl.h>
#endif

#include <memory>
#include <string>

#include "gpumat_cells.h"

#ifdef VIENNACL_WITH_OPENCL
#include <set>
#include <viennacl/matrix.hpp>
#include <viennacl/vector.hpp>
#endif

namespace gpumat {

namespace detail {

inline Rcpp::Function r_function(const char* name) {
  return Rcpp::Environment::namespace_env("gpumat")[name];
}

template <class T>
const char* type_name();
template <>
inline const char* type_name<double>() {
  return "double";
}
template <>
inline const char* type_name<float>() {
  return "float";
}
template <>
inline const char* type_name<int>() {
  return "integer";
}

#ifdef VIENNACL_WITH_OPENCL
inline viennacl::context enter_context(const gpumat_cells& cells) {
  const long id = 1000 + cells.context_number;  // clear of those that a package numbers itself
  static std::set<long> known;
  if (known.insert(id).second) {
    viennacl::ocl::setup_context(id, cells.context, cells.device, cells.queue);
  }
  viennacl::ocl::switch_context(id);
  return {viennacl::ocl::current_context()};
}
#endif

}  // namespace detail

enum class Access : std::uint8_t { read, write };

// Keeps an object of element type T (double, float or int) on its device for a scope. R code must
// not use one that is pinned to write. Writing changes the object as inplace() would.
template <class T>
class Pinned {
 public:
  explicit Pinned(SEXP object, Access access = Access::read) : object_(object) {
    const Rcpp::RObject loan =
        detail::r_function("lend")(object_, detail::type_name<T>(), access == Access::write);
    cells_.reset(static_cast<gpumat_cells*>(R_ExternalPtrAddr(loan)));
  }

  const gpumat_cells& cells() const { return *cells_; }

#ifdef VIENNACL_WITH_OPENCL
  // Views that must not outlive this. Asking for one makes its context ViennaCL's current one.
  viennacl::matrix_base<T>& matrix() {
    if (!matrix_) {
      const gpumat_cells& x = cells();
      const bool by_row = x.row_stride != 1;
      const std::int64_t first = x.offset;
      matrix_.reset(
          new viennacl::matrix_base<T>(x.memory, viennacl_context(), x.rows, by_row ? 0 : first, 1,
                                       by_row ? x.rows : x.col_stride, x.cols, by_row ? first : 0,
                                       1, by_row ? x.row_stride : x.cols, by_row));
    }
    return *matrix_;
  }

  viennacl::vector_base<T>& vector() {
    if (!vector_) {
      const gpumat_cells& x = cells();
      if (x.cols != 1) Rcpp::stop("Only a vector or one column can be a ViennaCL vector.");
      vector_.reset(new viennacl::vector_base<T>(x.memory, x.rows, x.offset, x.row_stride,
                                                 viennacl_context()));
    }
    return *vector_;
  }
#endif

 private:
  struct GiveBack {
    void operator()(gpumat_cells* cells) const { cells->give_back(cells); }
  };

  Rcpp::RObject object_;
  std::unique_ptr<gpumat_cells, GiveBack> cells_;

#ifdef VIENNACL_WITH_OPENCL
  viennacl::context viennacl_context() const {
    const gpumat_cells& x = cells();
    if (x.memory == nullptr) Rcpp::stop("ViennaCL has no empty views.");
    if (static_cast<std::uint64_t>(x.offset + (x.rows - 1) * x.row_stride +
                                   (x.cols - 1) * x.col_stride + 1) *
            sizeof(T) >
        UINT32_MAX) {
      Rcpp::stop("ViennaCL cuts sizes to 32 bits, so it cannot work on 4 GiB or more.");
    }
    return detail::enter_context(x);
  }

  std::unique_ptr<viennacl::matrix_base<T>> matrix_;
  std::unique_ptr<viennacl::vector_base<T>> vector_;
#endif
};

// A vclMatrix of zeros on the device of `beside`, within gpumat's budget. Pin it to write to it.
template <class T>
Rcpp::RObject new_matrix(std::int64_t rows, std::int64_t cols, SEXP beside) {
  const auto extents =
      Rcpp::NumericVector::create(static_cast<double>(rows), static_cast<double>(cols));
  return detail::r_function("zeros_beside")(beside, extents, detail::type_name<T>());
}

// The same for a vclVector.
template <class T>
Rcpp::RObject new_vector(std::int64_t length, SEXP beside) {
  return detail::r_function("zeros_beside")(beside, static_cast<double>(length),
                                            detail::type_name<T>());
}

}  // namespace gpumat

#endif
