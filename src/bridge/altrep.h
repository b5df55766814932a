#pragma once

// A set of ALTREP classes, one for each of R's types of number.

#include <Rcpp/Lightest>
// That must come first.
#include <R_ext/Altrep.h>

#include <algorithm>
#include <array>
#include <string>

namespace gpumat {

struct VectorClasses {
  static constexpr std::array<SEXPTYPE, 4> kTypes{REALSXP, INTSXP, LGLSXP, CPLXSXP};
  std::array<R_altrep_class_t, kTypes.size()> all{};

  // Names them such as "dense_double". False if the package has been loaded before: the library
  // stays, and naming none here spares the methods when the package is unloaded.
  bool define(const std::string& prefix) {
    if (all[0].ptr != nullptr) return false;
    all = {R_make_altreal_class((prefix + "_double").c_str(), "gpumat", nullptr),
           R_make_altinteger_class((prefix + "_integer").c_str(), "gpumat", nullptr),
           R_make_altlogical_class((prefix + "_logical").c_str(), "gpumat", nullptr),
           R_make_altcomplex_class((prefix + "_complex").c_str(), "gpumat", nullptr)};
    return true;
  }

  R_altrep_class_t of(SEXPTYPE type) const {
    return all.at(std::find(kTypes.begin(), kTypes.end(), type) - kTypes.begin());
  }

  // Null if `x` is of none of them. `attr<-` wraps a shared vector, beside two integers that
  // describe it.
  SEXP unwrapped(SEXP x) const {
    while (ALTREP(x) != 0) {
      const auto is_of = [&](R_altrep_class_t ours) { return R_altrep_inherits(x, ours); };
      if (std::any_of(all.begin(), all.end(), is_of)) return x;
      SEXP facts = R_altrep_data2(x);
      if (TYPEOF(R_altrep_data1(x)) != TYPEOF(x) || TYPEOF(facts) != INTSXP ||
          XLENGTH(facts) != 2) {
        break;
      }
      x = R_altrep_data1(x);
    }
    return nullptr;
  }
};

}  // namespace gpumat
