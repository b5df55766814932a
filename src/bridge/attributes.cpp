#include "bridge/attributes.h"

#include "bridge/objects.h"

namespace gpumat {
namespace {

SEXP dim_of(SEXP x) { return Rf_getAttrib(x, R_DimSymbol); }

bool has_other_rank(SEXP x) { return !Rf_isNull(dim_of(x)) && XLENGTH(dim_of(x)) != 2; }

bool have_same_dim(SEXP x, SEXP y) {
  if (!has_other_rank(x) && !has_other_rank(y)) return shape_of(x) == shape_of(y);
  const auto first = [](SEXP z) { return INTEGER_RO(dim_of(z)); };
  const R_xlen_t rank = Rf_xlength(dim_of(x));
  return rank == Rf_xlength(dim_of(y)) && std::equal(first(x), first(x) + rank, first(y));
}

// R copies the class and the slots along with the rest, so the result's own are put back.
void copy_extras(SEXP from, SEXP result) {
  const Rcpp::Shield<SEXP> own(Rf_allocVector(RAWSXP, 0));
  Rf_copyMostAttrib(result, own);
  Rf_copyMostAttrib(from, result);
  Rf_copyMostAttrib(own, result);
}

}  // namespace

bool arrays_conform(const std::vector<SEXP>& operands) {
  const auto model = std::find_if(operands.begin(), operands.end(), has_other_rank);
  return model == operands.end() || std::all_of(operands.begin(), operands.end(), [&](SEXP x) {
           const Index size = shape_of(x).size();
           const bool is_vector = shape_of(x).rank == Rank::vector && !has_other_rank(x);
           return size > 0 && (is_vector ? size <= XLENGTH(*model) : have_same_dim(x, *model));
         });
}

SEXP with_attributes_of(const std::vector<SEXP>& operands, SEXP result, bool extras) {
  const auto has_its_size = [&](SEXP x) { return shape_of(x).size() == XLENGTH(result); };
  const auto model = std::find_if(operands.begin(), operands.end(),
                                  [&](SEXP x) { return has_other_rank(x) && has_its_size(x); });
  const Rcpp::Shield<SEXP> shaped(
      model == operands.end() || Rf_isArray(result)
          ? result
          : new_array_object(array_of(result), dim_of(*model), R_NilValue));
  for (SEXP x : operands) {
    const Rcpp::Shield<SEXP> labels(labels_of(x));
    if (Rf_xlength(labels) == 0 || !have_same_dim(x, shaped)) continue;
    replace_labels(shaped, labels);
    break;
  }
  for (SEXP x : operands) {
    if (extras && has_extras(x) && has_its_size(x)) copy_extras(x, shaped);
  }
  return shaped;
}

}  // namespace gpumat
