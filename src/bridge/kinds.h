#pragma once

// The one classifier of R's objects.

#include <Rcpp/Lightest>
#include <string_view>

namespace gpumat {

// "dense" for a vector or matrix of ours, "array" for another rank, "sparse", "cluster" or "qr".
// "misfit" for our attributes on what no device can take, such as text. "plain" for all the rest.
std::string_view kind_of(SEXP x);

// Whether element-wise work can take it as it is: a dense object, or numbers without a class.
bool is_cellwise(SEXP x);

}  // namespace gpumat
