// What an object is, and its dimensions and names. None of this moves data.

#include "bridge/attributes.h"
#include "bridge/kinds.h"
#include "bridge/objects.h"
#include "bridge/primitives.h"
#include "bridge/vectors.h"

using namespace gpumat;

// [[Rcpp::export(rng = false)]]
bool cpp_is_bare(SEXP x) { return is_bare(x); }

// [[Rcpp::export(rng = false)]]
bool cpp_all_cellwise(SEXP operands) {
  const std::vector<SEXP> all = elements_of(operands);
  return std::all_of(all.begin(), all.end(), is_cellwise);
}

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
  return primitive("relabel", {object, labels}, [&]() -> SEXP {
    const Rcpp::Shield<SEXP> result(in_place ? object : new_alias(object));
    replace_labels(result, labels);
    return result;
  });
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_inherit(SEXP result, SEXP operands, bool extras) {
  const std::vector<SEXP> all = elements_of(operands);
  if (std::all_of(all.begin(), all.end(), is_bare)) return result;
  return primitive("relabel", {result, operands}, [&] {
    return with_attributes_of(all, Rcpp::Shield<SEXP>(new_alias(result)), extras);
  });
}
