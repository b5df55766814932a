// Convolution and pooling. R has checked the shapes.
//
// `geometry` has the channels, and then pairs for the size, the window, the stride and the padding.

#include "bridge/operands.h"
#include "bridge/primitives.h"
#include "nn/convolution.h"
#include "nn/pooling.h"

using namespace gpumat;

namespace {

Windows windows_from(const std::vector<int>& geometry) {
  const auto pair = [&](int first) {
    return Windows::Pair{geometry.at(first), geometry.at(first + 1)};
  };
  return {geometry.at(0), pair(1), pair(3), pair(5), pair(7)};
}

}  // namespace

// `goal` is "output", "data" or "filter". The operands are the other two, in the order of R's
// functions.
// [[Rcpp::export(rng = false)]]
SEXP cpp_convolve(const std::string& goal, SEXP first, SEXP second,
                  const std::vector<int>& geometry) {
  return primitive("convolve", {first, second}, [&] {
    const Placement where = floating_placement({first, second});
    const auto operation = goal == "output" ? convolve
                           : goal == "data" ? data_gradient
                                            : filter_gradient;
    const Array a = operand_array(first, where);
    return new_object(operation(a, operand_array(second, where), windows_from(geometry), where),
                      Rank::matrix);
  });
}

// Without a `gradient`, it goes forwards.
// [[Rcpp::export(rng = false)]]
SEXP cpp_pool(bool is_max, SEXP x, SEXP gradient, const std::vector<int>& geometry) {
  return primitive("pool", {x, gradient}, [&] {
    const bool forwards = Rf_isNull(gradient) != 0;
    const Placement where = floating_placement({x, forwards ? x : gradient});
    const Pooling pooling = is_max ? Pooling::max : Pooling::mean;
    const Windows windows = windows_from(geometry);
    const Array images = operand_array(x, where);
    return new_object(
        forwards ? pool(images, pooling, windows, where)
                 : pool_gradient(images, operand_array(gradient, where), pooling, windows, where),
        Rank::matrix);
  });
}
