// The questions of dispatch. Every call of a mask asks one, with plain data too, and none can fail.
// So they go without Rcpp's wrappers, which would take longer than they do.

#include "bridge/kinds.h"
#include "bridge/objects.h"
#include "bridge/plain_results.h"

using namespace gpumat;

namespace {

// A longer subscript may be checked sooner on the device.
constexpr R_xlen_t kMostPositionsToCheck = 1 << 15;

bool is_listed(std::string_view word, SEXP words) {
  for (R_xlen_t i = 0; i < XLENGTH(words); i++) {
    if (word == CHAR(STRING_ELT(words, i))) return true;
  }
  return false;
}

bool concerns_us(SEXP x, SEXP least_length) {
  if (Rf_isObject(x)) return Rf_isS4(x) ? kind_of(x) != "plain" : Rf_inherits(x, "gpuQR") != 0;
  // The length comes first, since asking for the origin may read every value.
  return ALTREP(x) != 0 && static_cast<double>(XLENGTH(x)) >= Rf_asReal(least_length) &&
         origin_of(x) != nullptr;
}

bool are_positions(SEXP i, double extent) {
  if (Rf_isObject(i) || TYPEOF(i) == LGLSXP || !is_bare(i) || Rf_isMatrix(i)) return false;
  const bool is_integer = TYPEOF(i) == INTSXP;
  const R_xlen_t count = XLENGTH(i);
  if (count >= kMostPositionsToCheck) return false;
  for (R_xlen_t k = 0; k < count; k++) {
    const double position = is_integer ? INTEGER_ELT(i, k) : REAL_ELT(i, k);
    if (!(position >= 1 && position <= extent)) return false;
  }
  return count > 0;
}

}  // namespace

// Each kind is a whole literal, so it ends in a zero.
extern "C" SEXP C_kind(SEXP x) { return Rf_mkString(kind_of(x).data()); }

// Whether it is a dense vector or matrix whose results inherit no attribute.
extern "C" SEXP C_is_bare_object(SEXP x) { return Rf_ScalarLogical(Rf_isObject(x) && is_bare(x)); }

// Whether a subscript is a few of base R's bare numbers, at least one, and all from 1 to `extent`.
extern "C" SEXP C_are_positions(SEXP i, SEXP extent) {
  return Rf_ScalarLogical(are_positions(i, Rf_asReal(extent)));
}

// Whether a mask must look closer: an operand is ours, or a plain result of at least that length.
extern "C" SEXP C_concern_us(SEXP operands, SEXP least_length) {
  for (R_xlen_t i = 0; i < XLENGTH(operands); i++) {
    if (concerns_us(VECTOR_ELT(operands, i), least_length)) return Rf_ScalarLogical(TRUE);
  }
  return Rf_ScalarLogical(FALSE);
}

// The same of up to four operands. Listing them would double the cost of a mask.
extern "C" SEXP C_concern_us_unlisted(SEXP least_length, SEXP a, SEXP b, SEXP c, SEXP d) {
  for (SEXP x : {a, b, c, d}) {
    if (x != R_NilValue && concerns_us(x, least_length)) return Rf_ScalarLogical(TRUE);
  }
  return Rf_ScalarLogical(FALSE);
}

// Whether some operands are ours, and all of those are of the `kinds`. These include "complex" if
// any operand may be that.
extern "C" SEXP C_are_among(SEXP operands, SEXP kinds) {
  bool has_ours = false;
  for (R_xlen_t i = 0; i < XLENGTH(operands); i++) {
    SEXP x = VECTOR_ELT(operands, i);
    const std::string_view kind = kind_of(x);
    const bool is_taken = (kind == "plain" || is_listed(kind, kinds)) &&
                          (TYPEOF(x) != CPLXSXP || is_listed("complex", kinds));
    if (!is_taken) return Rf_ScalarLogical(FALSE);
    has_ours |= kind != "plain";
  }
  return Rf_ScalarLogical(has_ours ? TRUE : FALSE);
}

// Whether the call of a subscripting function may label a subscript, or leaves its value
// unlabelled. Dots that it passes on may hide a label.
extern "C" SEXP C_may_be_mislabelled(SEXP call, SEXP assigns) {
  static SEXP value = Rf_install("value");
  const bool is_assignment = Rf_asLogical(assigns) == TRUE;
  for (SEXP rest = CDR(call); rest != R_NilValue; rest = CDR(rest)) {
    const bool is_as_expected = is_assignment
                                    ? TAG(rest) == (CDR(rest) == R_NilValue ? value : R_NilValue)
                                    : TAG(rest) == R_NilValue || TAG(rest) == R_DropSymbol;
    if (!is_as_expected || CAR(rest) == R_DotsSymbol) return Rf_ScalarLogical(TRUE);
  }
  return Rf_ScalarLogical(FALSE);
}
