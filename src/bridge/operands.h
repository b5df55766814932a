#pragma once

// The rules for an operation's mix of our objects and base R's.

#include <vector>

#include "bridge/objects.h"
#include "fuse/expression.h"

namespace gpumat {

// The device that our objects among the operands share, the greatest of their homes, and the type
// that they promote to. A base double does not widen a float.
Placement common_placement(const std::vector<SEXP>& operands);

// The same for a result that is always real.
Placement floating_placement(const std::vector<SEXP>& operands);

// Base R's rule for the two sides of an operator, with its errors and warnings.
Shape recycled_shape(const Op& op, Shape x, Shape y);

// An object's own Array, or base data in the type of `where`.
Array operand_array(SEXP operand, const Placement& where);

// The same for an element-wise operation. Base data keeps its type unless `where` has a narrower
// floating one, and a single number needs no memory.
Term operand_term(SEXP operand, const Placement& where);

// As recycled(). With `by_row`, the term has one value, or one for each column.
Array broadcast(Term term, const Placement& where, Index rows, Index cols, bool by_row);

// The cells in R's order, as a base vector without attributes.
Rcpp::RObject base_vector(const Array& x);

}  // namespace gpumat
