#include "bridge/fields.h"

#include <cmath>

#include "bridge/vectors.h"
#include "core/error.h"

namespace gpumat {

void refuse_damaged(std::string_view part) {
  throw Error("format", text("This object's saved data is damaged: its `", part,
                             "` is wrong. Load another copy, or make it again."));
}

SEXP field(SEXP form, std::string_view name) {
  SEXP names = Rf_getAttrib(form, R_NamesSymbol);
  for (R_xlen_t i = 0; TYPEOF(names) == STRSXP && i < std::min(Rf_xlength(names), Rf_xlength(form));
       i++) {
    if (CHAR(STRING_ELT(names, i)) == name) return VECTOR_ELT(form, i);
  }
  return R_NilValue;
}

std::string text_field(SEXP form, std::string_view name) {
  SEXP value = field(form, name);
  if (TYPEOF(value) != STRSXP || Rf_xlength(value) != 1) refuse_damaged(name);
  return CHAR(STRING_ELT(value, 0));
}

std::vector<Index> counts_field(SEXP form, std::string_view name, R_xlen_t least, R_xlen_t most) {
  SEXP value = field(form, name);
  if ((TYPEOF(value) != REALSXP && TYPEOF(value) != INTSXP) || Rf_xlength(value) < least ||
      Rf_xlength(value) > most) {
    refuse_damaged(name);
  }
  std::vector<Index> counts;
  for (const double number : Rcpp::as<std::vector<double>>(value)) {
    if (!(number >= 0 && number <= 0x1p52 && number == std::trunc(number))) refuse_damaged(name);
    counts.push_back(static_cast<Index>(number));
  }
  return counts;
}

DType type_field(SEXP form) {
  const std::string name = text_field(form, "type");
  const auto is_named = [&](const DTypeInfo& type) { return type.name == name; };
  if (std::none_of(kDTypes.begin(), kDTypes.end(), is_named)) refuse_damaged("type");
  return parse_type(name);
}

}  // namespace gpumat
