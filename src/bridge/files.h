#pragma once

// A matrix in a file, as R describes and saves it. ?saving has the fields of such a reference.

#include <Rcpp/Lightest>

#include "array/array.h"
#include "file/open_file.h"

namespace gpumat {

// The matrix whose `cells` are a list of their offset, extents, type, bits and table. It trusts
// nothing in that.
Array file_matrix(const std::shared_ptr<OpenFile>& file, SEXP cells, Device& device);

// Null unless the buffer holds such a matrix.
const OpenFile* file_of(const Buffer& buffer);

// The same matrix, to be sent to a process that reads it at once: it is always saved as a
// reference.
Array sent_by_reference(const Array& x);

// Whether to save a reference to its file in place of these cells, and that reference.
bool is_saved_as_reference(const Array& x);
Rcpp::List reference_of(const Buffer& buffer);

// The matrix again, from the file at `path` if that is given. It refuses any but the same bytes.
Array referred_matrix(SEXP reference, Device& device, SEXP path = R_NilValue);

// One text as the system takes a path.
inline std::string path_of(SEXP path) { return Rf_translateChar(STRING_ELT(path, 0)); }

// The size, and the seconds and nanoseconds of the last change.
std::vector<double> numbers_of(const system::FileStamp& stamp);

}  // namespace gpumat
