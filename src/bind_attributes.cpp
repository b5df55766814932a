// What an object is, and its dimensions and names. None of this moves data.

#include "bridge/objects.h"
#include "bridge/session.h"
#include "bridge/vectors.h"

using namespace gpumat;

// [[Rcpp::export(rng = false)]]
bool cpp_is_device(SEXP x) { return is_object(x); }

// [[Rcpp::export(rng = false)]]
bool cpp_is_bare(SEXP x) { return is_bare(x); }

// Whether it has our attributes, though no device can take it.
// [[Rcpp::export(rng = false)]]
bool cpp_is_misfit(SEXP x) { return is_misfit(x); }

// Whether it is that, or complex. Most methods leave both to base R.
// [[Rcpp::export(rng = false)]]
bool cpp_is_unusual(SEXP x) {
  return has_our_attributes(x) && (TYPEOF(x) == CPLXSXP || !is_object(x));
}

// [[Rcpp::export(rng = false)]]
bool cpp_is_array(SEXP x) { return is_array_object(x); }

// [[Rcpp::export(rng = false)]]
SEXP cpp_dim(SEXP object) {
  if (TYPEOF(object) != S4SXP) return Rf_getAttrib(object, R_DimSymbol);
  return guarded([&]() -> SEXP {
    const Shape shape = shape_of(object);
    if (shape.rank == Rank::vector) return R_NilValue;
    return Rcpp::IntegerVector::create(shape.rows, shape.cols);
  });
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_length(SEXP object) {
  const auto length = [&] {
    const Index size = shape_of(object).size();
    return size <= INT_MAX ? Rf_ScalarInteger(static_cast<int>(size)) : Rf_ScalarReal(number(size));
  };
  return TYPEOF(object) == S4SXP ? guarded(length) : length();
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_labels(SEXP x) { return labels_of(x); }

// [[Rcpp::export(rng = false)]]
bool cpp_all_bare(SEXP operands) {
  const std::vector<SEXP> all = elements_of(operands);
  return std::all_of(all.begin(), all.end(), is_bare);
}

// [[Rcpp::export(rng = false)]]
bool cpp_has_extras(SEXP x) { return has_extras(x); }

// It changes `object` itself only `in_place`.
// [[Rcpp::export(rng = false)]]
SEXP cpp_relabel(SEXP object, SEXP labels, bool in_place) {
  return guarded([&]() -> SEXP {
    const Rcpp::Shield<SEXP> result(in_place ? object : new_alias(object));
    replace_labels(result, labels);
    return result;
  });
}
