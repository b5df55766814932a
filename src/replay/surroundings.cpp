#include "replay/surroundings.h"

#include <R_ext/Random.h>

#include "bridge/environments.h"
#include "bridge/session.h"
#include "fuse/deferred.h"

namespace gpumat {
namespace {

constexpr std::size_t kUsualReadings = 16;

struct Binding {
  SEXP home, value;
};

// As R finds it, with `read` to get the value of each binding on the way.
template <class Read>
Binding binding_of(SEXP symbol, SEXP environment, Search search, const Read& read) {
  static SEXP unbound = Rf_install("<unbound>");
  static SEXP active = Rf_install("<active>");
  for (SEXP home = environment; home != R_EmptyEnv; home = parent_of(home)) {
    if (is_bound(symbol, home)) {
      if (R_BindingIsActive(symbol, home) != FALSE) return {home, active};
      SEXP value = read(symbol, home);
      if (search != Search::function || Rf_isFunction(value)) return {home, value};
    }
    if (search == Search::here_only) break;
  }
  return {environment, unbound};
}

SEXP current_seed() {
  SEXP seed = binding_of(R_SeedsSymbol, R_GlobalEnv, Search::here_only, Rcpp::Rcpp_fast_eval).value;
  // R would write the next state into a vector that is not shared.
  if (TYPEOF(seed) == INTSXP) MARK_NOT_MUTABLE(seed);
  return seed;
}

Rcpp::RObject assigning(SEXP symbol, SEXP value, SEXP home) {
  return r_function("assigning")(Rcpp::List::create(symbol, value), home);
}

Rcpp::RObject restoring(const Snapshot& snapshot) {
  return r_function("restoring")(Rcpp::XPtr<Snapshot>(new Snapshot(snapshot)));
}

}  // namespace

bool would_force(SEXP symbol, SEXP environment, Search search) {
  bool has_met_one = false;
  binding_of(symbol, environment, search, [&](SEXP, SEXP home) {
    has_met_one = has_met_one || is_delayed(symbol, home);
    return has_met_one ? R_NilValue : Rcpp::Rcpp_fast_eval(symbol, home);
  });
  return has_met_one;
}

SEXP Surroundings::forced(SEXP symbol, SEXP home, bool may_assign) {
  const Rcpp::RObject seed = first_seed_.isNULL() ? R_NilValue : current_seed();
  ChangeWatch watch;
  const AsInReplay waiting(false);  // a promise is the caller's code
  const Rcpp::Shield<SEXP> value(Rcpp::Rcpp_fast_eval(symbol, home));
  std::optional<Change> change;
  const auto note = [&](const Rcpp::RObject& undo, const Rcpp::RObject& redo) {
    if (!change) change = {symbol, home, {}, {}};
    change->undo.push_front(undo);
    change->redo.push_back(redo);
  };
  if (!seed.isNULL() && seed != current_seed()) {
    note(assigning(R_SeedsSymbol, seed, R_GlobalEnv),
         assigning(R_SeedsSymbol, current_seed(), R_GlobalEnv));
  }
  for (const Snapshot& before : watch.snapshots()) {
    note(restoring(before), restoring(before.retaken()));
    is_disturbed_ = true;
  }
  for (std::size_t i = 0; may_assign && i < readings_.size(); i++) {
    Reading& earlier = readings_[i];
    const Binding now =
        binding_of(earlier.symbol, earlier.environment, earlier.search, Rcpp::Rcpp_fast_eval);
    if (now.value == earlier.value) continue;
    note(assigning(earlier.symbol, earlier.value, now.home),
         assigning(earlier.symbol, now.value, now.home));
    earlier.value = now.value;
    is_disturbed_ = true;
  }
  if (change) changes_.push_back(*change);
  return value;
}

SEXP Surroundings::variable(SEXP symbol, SEXP environment, Search search) {
  SEXP value = binding_of(symbol, environment, search, [&](SEXP, SEXP home) {
                 if (home == R_BaseEnv || home == R_BaseNamespace) return Rf_eval(symbol, home);
                 return forced(symbol, home, is_first_look_);
               }).value;
  if (!Rf_isPrimitive(value) && TYPEOF(value) != SYMSXP) {
    if (readings_.empty()) readings_.reserve(kUsualReadings);
    readings_.push_back({symbol, environment, search, value});
  }
  return value;
}

SEXP Surroundings::argument(SEXP symbol) { return forced(symbol, frame_, true); }

SEXP Surroundings::is_supplied(SEXP symbol, SEXP default_code) const {
  static SEXP missing = Rf_findFun(Rf_install("missing"), R_BaseEnv);
  static SEXP substitute = Rf_findFun(Rf_install("substitute"), R_BaseEnv);
  const auto ask = [&](SEXP question) {
    return Rf_eval(Rcpp::Shield<SEXP>(Rf_lang2(question, symbol)), frame_);
  };
  if (!is_bound(symbol, frame_)) return Rf_ScalarLogical(NA_LOGICAL);
  if (Rf_asLogical(ask(missing)) == FALSE) return Rf_ScalarLogical(TRUE);
  const Rcpp::Shield<SEXP> code(ask(substitute));
  return Rf_ScalarLogical(R_compute_identical(code, default_code, 0) != FALSE ? FALSE : NA_LOGICAL);
}

bool Surroundings::allows_drawing() {
  if (TYPEOF(current_seed()) == SYMSXP) {
    GetRNGstate();
    PutRNGstate();
  }
  SEXP seed = current_seed();
  if (TYPEOF(seed) != INTSXP || XLENGTH(seed) == 0) return false;
  if (first_seed_.isNULL()) first_seed_ = seed;
  // ?RNGkind gives this code, and says which kinds keep state outside the seed.
  const int uniform = INTEGER(seed)[0] % 100;
  const int normal = INTEGER(seed)[0] % 10000 / 100;
  return uniform != USER_UNIF && normal != BOX_MULLER && normal != USER_NORM;
}

void Surroundings::rewind() {
  for (auto change = changes_.rbegin(); change != changes_.rend(); ++change) {
    r_function("postpone_change")(CHAR(PRINTNAME(change->promise)), change->home, change->undo,
                                  change->redo);
  }
  if (!first_seed_.isNULL()) Rf_defineVar(R_SeedsSymbol, first_seed_, R_GlobalEnv);
}

}  // namespace gpumat
