#pragma once

// R's own vectors, as the lower layers see them.

#include <Rcpp/Lightest>
#include <vector>

#include "core/host_view.h"
#include "memory/host_runtime.h"

namespace gpumat {

DType parse_type(std::string_view name);

// Of a logical, integer, double or complex vector. A matrix keeps its shape, and anything else is a
// column.
DType type_of(SEXP vector);
Layout layout_of(SEXP vector);
HostView view_of(SEXP vector);

std::vector<SEXP> elements_of(SEXP list);

// From a named list, and in place: R's own functions might copy a large vector.
void set_attributes(SEXP vector, SEXP attributes);

// Keeps the vector alive and unchanged, without a copy.
std::shared_ptr<HostMemory> borrow(SEXP vector);

// The same for an object that lasts. It copies a vector that is small, or that data.table might
// write to by reference.
std::shared_ptr<HostMemory> borrow_or_copy(SEXP vector);

// Floats are doubles to R.
SEXPTYPE r_type(DType type);

// For values of this type, with floats as doubles.
Rcpp::RObject allocate_vector(DType type, Index length);
Rcpp::RObject allocate_bytes(Index count);

}  // namespace gpumat
