#pragma once

// The fields of a list that was saved, and so cannot be trusted.

#include <Rcpp/Lightest>

#include "core/dtype.h"
#include "core/layout.h"

namespace gpumat {

[[noreturn]] void refuse_damaged(std::string_view part);

// NULL if it is not there.
SEXP field(SEXP form, std::string_view name);

// These refuse one that is missing, or is not such.
std::string text_field(SEXP form, std::string_view name);
std::vector<Index> counts_field(SEXP form, std::string_view name, R_xlen_t least, R_xlen_t most);
DType type_field(SEXP form);

}  // namespace gpumat
