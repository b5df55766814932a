#pragma once

// A matrix in a file, as R describes and saves it. ?saving has the fields of such a location.

#include <Rcpp/Lightest>

#include "array/array.h"

namespace gpumat {

// It trusts nothing in the location, and does not touch the file.
Array file_matrix(SEXP location, Device& device);

// NULL unless the buffer holds such a matrix.
SEXP location_of(const Buffer& buffer);

// One text as the system takes a path.
inline std::string path_of(SEXP path) { return Rf_translateChar(STRING_ELT(path, 0)); }

}  // namespace gpumat
