#include "bridge/kinds.h"

#include "bridge/objects.h"
#include "bridge/sparse.h"

namespace gpumat {

std::string_view kind_of(SEXP x) {
  static SEXP slot_of_clusters = Rf_install("has_row_names");
  if (TYPEOF(x) == VECSXP && Rf_inherits(x, "gpuQR")) return "qr";
  if (has_our_attributes(x))
    return is_object(x) ? "dense" : is_array_object(x) ? "array" : "misfit";
  if (TYPEOF(x) != S4SXP) return "plain";
  return is_sparse(x)                                   ? "sparse"
         : Rf_isNull(Rf_getAttrib(x, slot_of_clusters)) ? "plain"
                                                        : "cluster";
}

bool is_cellwise(SEXP x) {
  const std::string_view kind = kind_of(x);
  if (kind != "plain") return kind == "dense" || kind == "array";
  return (Rf_isNumber(x) != FALSE) && Rf_isObject(x) == FALSE && Rf_isTs(x) == FALSE;
}

}  // namespace gpumat
