// Calling a compiled function, and what R needs to record one.

#include "bridge/environments.h"
#include "bridge/session.h"
#include "bridge/warnings.h"
#include "replay/recordings.h"

using namespace gpumat;

namespace {

// R saves the pointer as null, so a function that was loaded begins afresh.
CompiledFunction& compiled_in(SEXP state) {
  static SEXP symbol = Rf_install("recordings");
  SEXP pointer = Rf_eval(symbol, state);
  if (TYPEOF(pointer) == EXTPTRSXP && R_ExternalPtrAddr(pointer) != nullptr) {
    return *static_cast<CompiledFunction*>(R_ExternalPtrAddr(pointer));
  }
  const Rcpp::XPtr<CompiledFunction> made(new CompiledFunction(state));
  Rf_defineVar(symbol, made, state);
  return *made;
}

Surroundings& surroundings_at(SEXP pointer) { return *Rcpp::XPtr<Surroundings>(pointer); }

// In a list, or NULL if reading it has changed something that was read before.
SEXP unless_disturbed(SEXP surroundings, SEXP value) {
  if (surroundings_at(surroundings).is_disturbed()) return R_NilValue;
  return Rcpp::List::create(Rcpp::RObject(value));
}

}  // namespace

// Whether the call whose `frame` this is has been replayed. Its value is then in `state`.
// [[Rcpp::export(rng = false)]]
bool cpp_replay(SEXP state, SEXP frame, int arguments) {
  static SEXP value = Rf_install("value");
  static SEXP is_visible = Rf_install("is_visible");
  // Dispatch, or an edit of the function, may have put other variables there.
  if (Rf_length(frame) != arguments) return false;
  std::optional<Replayed> result;
  try {
    result = compiled_in(state).call(frame);
  } catch (const Error& error) {
    signal_error(error);
  }
  signal_warnings();
  if (!result) return false;
  Rf_defineVar(value, result->value, state);
  Rf_defineVar(is_visible, Rf_ScalarLogical(result->is_visible ? TRUE : FALSE), state);
  return true;
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_replay_counts(SEXP state) {
  using Rcpp::Named;
  const CompiledFunction& compiled = compiled_in(state);
  const auto [calls, replays, recorded, launches, waits] = compiled.counts();
  return Rcpp::List::create(Named("calls") = calls, Named("replays") = replays,
                            Named("recorded") = recorded, Named("kept") = number(compiled.size()),
                            Named("launches") = launches, Named("waits") = waits);
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_form(SEXP x) {
  return guarded([&] { return Rcpp::XPtr<Form>(new Form(Form::of(x))); });
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_read_variable(SEXP surroundings, SEXP symbol, SEXP environment, int search) {
  return unless_disturbed(
      surroundings,
      surroundings_at(surroundings).variable(symbol, environment, Search(search - 1)));
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_read_argument(SEXP surroundings, SEXP symbol) {
  return unless_disturbed(surroundings, surroundings_at(surroundings).argument(symbol));
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_is_supplied(SEXP surroundings, SEXP symbol, SEXP default_code) {
  return surroundings_at(surroundings).is_supplied(symbol, default_code);
}

// [[Rcpp::export(rng = false)]]
bool cpp_allows_drawing(SEXP surroundings) {
  return surroundings_at(surroundings).allows_drawing();
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_restore_snapshot(SEXP snapshot) {
  return guarded([&] { Rcpp::XPtr<Snapshot>(snapshot)->restore(); });
}

// The first environment from this one on that has the variable, or NULL. It reads no value.
// [[Rcpp::export(rng = false)]]
SEXP cpp_home_of(SEXP name, SEXP environment) {
  SEXP symbol = Rf_installTrChar(STRING_ELT(name, 0));
  for (SEXP home = environment; home != R_EmptyEnv; home = parent_of(home)) {
    if (is_bound(symbol, home)) return home;
  }
  return R_NilValue;
}

// R has no way to ask whether two values are one object.
// [[Rcpp::export(rng = false)]]
int cpp_position_of(SEXP x, SEXP list) {
  for (R_xlen_t i = XLENGTH(list); i > 0; i--) {
    if (VECTOR_ELT(list, i - 1) == x) return static_cast<int>(i);
  }
  return 0;
}
