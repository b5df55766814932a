#pragma once

// The rules for an operation's mix of our objects and base R's.

#include <vector>

#include "fuse/expression.h"
#include "r_objects.h"

namespace gpumat {

// The device that our objects among the operands share, the greatest of their homes, and the type
// that they promote to. A base double does not widen a float.
Placement common_placement(const std::vector<SEXP>& operands);

// The same for a result that is always real.
Placement floating_placement(const std::vector<SEXP>& operands);

// An object's own Array, or base data in the type of `where`.
Array operand_array(SEXP operand, const Placement& where);

// The same for an element-wise operation. Base data keeps its type unless `where` has a narrower
// floating one, and a single number needs no memory.
Term operand_term(SEXP operand, const Placement& where);

// The cells in R's order, as a base vector without attributes.
Rcpp::RObject base_vector(const Array& x);

}  // namespace gpumat
