// Fourier transforms.

#include "bridge/objects.h"
#include "bridge/primitives.h"
#include "fourier/transform.h"

using namespace gpumat;

// A vector, or NULL if one line does not fit the budget.
// [[Rcpp::export(rng = false)]]
SEXP cpp_fourier(SEXP x, double inner, double length, bool is_inverse) {
  return primitive_if_it_fits("fourier", {x}, [&] {
    return new_object(fourier_transform(array_of(x), static_cast<Index>(inner),
                                        static_cast<Index>(length), is_inverse),
                      Rank::vector);
  });
}
