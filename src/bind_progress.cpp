// The progress bar, for loops that are written in R.

#include "bridge/session.h"
#include "core/progress.h"

using namespace gpumat;

// [[Rcpp::export(rng = false)]]
SEXP cpp_start_progress(const std::string& doing, double steps) {
  return Rcpp::XPtr<Progress>(new Progress(doing, static_cast<Index>(steps)));
}

// [[Rcpp::export(rng = false)]]
void cpp_step_progress(SEXP bar) { Rcpp::XPtr<Progress>(bar)->step(); }

// [[Rcpp::export(rng = false)]]
void cpp_end_progress(SEXP bar) { Rcpp::XPtr<Progress>(bar).release(); }
