#pragma once

// The S4 objects of class vclSparseMatrix, whose slots hold three of our vectors.

#include "bridge/objects.h"
#include "sparse/csr.h"

namespace gpumat {

bool is_sparse(SEXP x);

// Checks the slots, unless they are the ones that it last saw in this object.
Csr csr_of(SEXP object);

// The same for reading alone, which a loaded object does without a device.
void check_sparse(SEXP object);

Shape sparse_shape(SEXP object);
SEXP sparse_values(SEXP object);

SEXP new_sparse(const Csr& x);

// Lets go of what the object remembers of its pattern.
void forget_pattern(SEXP object);

}  // namespace gpumat
