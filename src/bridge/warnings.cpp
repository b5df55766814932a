#include "bridge/warnings.h"

#include <array>

#include "bridge/environments.h"
#include "bridge/session.h"
#include "memory/host_runtime.h"

namespace gpumat {
namespace {

constexpr std::array<std::string_view, 4> kCatchingClasses{"warning", "condition", "simpleWarning",
                                                           "gpumat_warning"};

// R has no list of its handlers, but tryCatch() and withCallingHandlers() take them by their
// classes' names. Another of base R's functions with such an argument only costs a wait.
bool catches_warnings(SEXP frame) {
  static const auto& names_of_dots = *new Rcpp::Language("...names");
  if (parent_of(frame) != R_BaseNamespace || !is_bound(R_DotsSymbol, frame)) return false;
  SEXP names = Rf_eval(names_of_dots, frame);
  for (R_xlen_t i = 0; i < Rf_xlength(names); i++) {
    const std::string_view name = CHAR(STRING_ELT(names, i));
    if (std::count(kCatchingClasses.begin(), kCatchingClasses.end(), name) > 0) return true;
  }
  return false;
}

bool has_handler() {
  if (!sees_handlers) return false;
  static const auto& list_frames = *new Rcpp::Language(r_function("running_frames"));
  const Rcpp::Shield<SEXP> frames(Rcpp::Rcpp_fast_eval(list_frames, R_BaseEnv));
  for (SEXP rest = frames; !Rf_isNull(rest); rest = CDR(rest)) {
    if (catches_warnings(CAR(rest))) return true;
  }
  return false;
}

void signal_past_handlers(const std::string& message) {
  Rcpp::Language call(r_function("warn"), message, R_NilValue);
  if (!has_handler()) {
    call.fast_eval();
    return;
  }
  R_ToplevelExec([](void* code) { Rf_eval(static_cast<SEXP>(code), R_BaseEnv); }, SEXP{call});
}

}  // namespace

bool is_warning_awaited() {
  if (!is_r_thread()) return false;
  // This option makes a warning an error, or hides it.
  static SEXP option = Rf_install("warn");
  const int level = Rf_asInteger(Rf_GetOption1(option));
  return level < 0 || level >= 2 || has_handler();
}

void signal_warnings() {
  for (const auto& [message, is_late] : take_warnings()) {
    if (is_late) {
      signal_past_handlers(message);
    } else {
      r_function("warn")(message);
    }
  }
}

}  // namespace gpumat
