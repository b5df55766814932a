#pragma once

// The one rule by which a result gets its operands' attributes, for any rank.

#include <Rcpp/Lightest>
#include <vector>

namespace gpumat {

// Whether base R would combine them cell by cell, as far as arrays other than matrices decide that.
// It also says no to the empty ones, whose rules are base R's own.
bool arrays_conform(const std::vector<SEXP>& operands);

// `result` with the dimensions and labels of the first operand of its size that has them. With
// `extras`, it also gets all other attributes of such operands, of which earlier ones win. It is
// changed in place, so nothing else may hold it.
SEXP with_attributes_of(const std::vector<SEXP>& operands, SEXP result, bool extras);

}  // namespace gpumat
