#pragma once

// Where the values of a plain result lie: in an R vector, or if they are many, behind an external
// pointer. R's heap would grow for those only after a full collection, which takes ten times as
// long as their download.

#include <Rcpp/Lightest>

#include "array/array.h"

namespace gpumat {

Rcpp::RObject plain_values(const Array& x);

// These two are safe in any thread.
void* data_in(SEXP values);
R_xlen_t length_of_values(SEXP values);

}  // namespace gpumat
