// What there is to choose from on a device, and making the choice.

#include "blas/kernel_shapes.h"
#include "blas/product.h"
#include "bridge/objects.h"
#include "bridge/session.h"
#include "bridge/vectors.h"

using namespace gpumat;

// [[Rcpp::export(rng = false)]]
SEXP cpp_engines(int context) {
  return guarded([&] {
    const auto names = engines_for(device_catalogue().at(context - 1));
    return std::vector<std::string>(names.begin(), names.end());
  });
}

// The untuned shapes, each as cpp_tune_products() takes it.
// [[Rcpp::export(rng = false)]]
SEXP cpp_kernel_shapes(const std::string& engine, const std::string& type) {
  const GemmKernel kernel = engine == "tensor" ? GemmKernel::tensor : GemmKernel::tiled;
  std::vector<std::vector<int>> rows;
  for (const KernelShape& s : kernel_shapes(kernel, parse_type(type))) {
    const std::array fields{s.bm, s.bn, s.bk, s.pm, s.pn, s.stages, s.resident};
    rows.emplace_back(fields.begin(), fields.end());
  }
  return Rcpp::wrap(rows);
}

// The fields of a ProductTuning. The shape `s` may be empty.
// [[Rcpp::export(rng = false)]]
SEXP cpp_tune_products(int context, const std::string& type, const std::string& engine,
                       const std::vector<int>& s, double gain) {
  return guarded([&] {
    ProductTuning& tuning = device_of_context(context).tuning().products(parse_type(type));
    tuning = {engine, std::nullopt, gain};
    if (s.size() == 7) tuning.shape = {s[0], s[1], s[2], s[3], s[4], s[5], s[6]};
  });
}

// The fields of Squares, or none for the default.
// [[Rcpp::export(rng = false)]]
SEXP cpp_tune_transposes(int context, const std::vector<int>& s) {
  return guarded([&] {
    device_of_context(context).tuning().squares = s.size() == 2 ? Squares{s[0], s[1]} : Squares{};
  });
}
