#pragma once

// The ALTREP vector that a dense object is to R. Code that knows nothing of gpumat reads it through
// a mirror on the host, which is made when it is first asked for.

#include "bridge/handles.h"

namespace gpumat {

// Must come before the first vector is made or loaded.
void define_vector_classes();

// Without attributes. Floats show as doubles.
SEXP new_dense_vector(SEXP handle, SEXPTYPE type, Index length);

// Whether it is such a vector, or one of R's wrappers around one.
bool is_dense_vector(SEXP x);

// The handle of its values. If foreign code has written to the mirror, that is a new one.
SEXP current_handle(SEXP vector);

// Of a vector that is not wrapped.
void fill_mirror(SEXP vector);

// Parts it from the vectors that shared its handle.
void give_handle(SEXP vector, SEXP handle);

}  // namespace gpumat
