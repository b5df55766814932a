// Time series. Each gives NULL if one series does not fit the budget.

#include "bridge/objects.h"
#include "bridge/primitives.h"
#include "series/filters.h"

using namespace gpumat;

// [[Rcpp::export(rng = false)]]
SEXP cpp_moving_filter(SEXP x, SEXP weights, double ahead, bool is_circular) {
  return primitive_if_it_fits("moving_filter", {x, weights}, [&] {
    return new_object(
        moving_filter(array_of(x), array_of(weights), static_cast<Index>(ahead), is_circular),
        Rank::matrix);
  });
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_recursive_filter(SEXP x, SEXP weights, SEXP init) {
  return primitive_if_it_fits("recursive_filter", {x, weights, init}, [&] {
    return new_object(recursive_filter(array_of(x), array_of(weights), array_of(init)),
                      Rank::matrix);
  });
}
