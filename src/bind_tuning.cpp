// What there is to choose from on a device, and making the choice.

#include "blas/choice.h"
#include "blas/residue_plan.h"
#include "bridge/objects.h"
#include "bridge/session.h"
#include "bridge/vectors.h"

using namespace gpumat;

namespace {

const DeviceInfo& info_of_context(int context) { return device_catalogue().at(context - 1); }

// As cpp_tune_products() takes it.
std::vector<int> shape_fields(const std::optional<KernelShape>& s) {
  if (!s) return {};
  const std::array fields{s->bm, s->bn, s->bk, s->pm, s->pn, s->stages, s->resident};
  return {fields.begin(), fields.end()};
}

}  // namespace

// Those of a device, or all if `context` is 0.
// [[Rcpp::export(rng = false)]]
SEXP cpp_engines(int context) {
  return guarded([&] {
    std::vector<std::string> names;
    for (const Engine* engine : all_engines()) {
      if (context == 0 || engine->runs_on(info_of_context(context))) {
        names.emplace_back(engine->name());
      }
    }
    return names;
  });
}

// An engine's untuned shapes.
// [[Rcpp::export(rng = false)]]
SEXP cpp_kernel_shapes(const std::string& engine, const std::string& type, int context) {
  return guarded([&] {
    const DeviceInfo& device = info_of_context(context);
    const auto shapes = engine_named(engine, device).shapes(device, parse_type(type));
    std::vector<std::vector<int>> rows(shapes.size());
    std::transform(shapes.begin(), shapes.end(), rows.begin(), shape_fields);
    return rows;
  });
}

// A named list, of lists of the arguments of cpp_tune_products().
// [[Rcpp::export(rng = false)]]
SEXP cpp_candidates(const std::string& engine, int context) {
  return guarded([&] {
    const DeviceInfo& device = info_of_context(context);
    Rcpp::List all;
    for (const auto& [name, tuning] : engine_named(engine, device).candidates(device)) {
      all.push_back(Rcpp::List::create(Rcpp::Named("engine") = tuning.engine,
                                       Rcpp::Named("shape") = shape_fields(tuning.shape),
                                       Rcpp::Named("variant") = tuning.variant),
                    name);
    }
    return all;
  });
}

// The fields of a ProductTuning. The shape `s` may be empty.
// [[Rcpp::export(rng = false)]]
SEXP cpp_tune_products(int context, const std::string& type, const std::string& engine,
                       const std::vector<int>& s, const std::string& variant, double gain) {
  return guarded([&] {
    ProductTuning& tuning = device_of_context(context).tuning().products(parse_type(type));
    tuning = {engine, std::nullopt, variant, gain};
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

// For tests: the fields of a Trial, with NA for one that has not run. Gives the gain that it had.
// [[Rcpp::export(rng = false)]]
SEXP cpp_set_trial(int context, const std::string& type, int side, double gain) {
  return guarded([&] {
    Trial& trial = device_of_context(context).tuning().trial(parse_type(type));
    const Trial wanted{side, std::isnan(gain) ? std::nullopt : std::optional(gain)};
    return std::exchange(trial, wanted).gain.value_or(NA_REAL);
  });
}

// For tests: whether stand-ins serve always or never. NA for the usual rule.
// [[Rcpp::export(rng = false)]]
SEXP cpp_set_stand_ins(int context, int serve) {
  return guarded([&] {
    device_of_context(context).programs().forces_stand_ins =
        serve == NA_INTEGER ? std::nullopt : std::optional(serve != 0);
  });
}

// [[Rcpp::export(rng = false)]]
void cpp_guard_residues(bool on) { ResiduePlan::is_guarded = on; }
