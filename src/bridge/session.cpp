#include "bridge/session.h"

#include <thread>

#include "bridge/warnings.h"
#include "memory/recovery.h"

namespace gpumat {
namespace {

// The library is loaded by R's own thread.
const std::thread::id r_thread = std::this_thread::get_id();

class RConsole final : public Console {
 public:
  double delay() override { return Rcpp::as<double>(r_function("progress_delay")()); }
  void print(const std::string& text) override { REprintf("%s", text.c_str()); }
  void check_interrupt() override { gpumat::check_interrupt(); }

 private:
  bool is_here() const override { return is_r_thread(); }
};

}  // namespace

void signal_error(const Error& error) {
  signal_warnings();
  Rcpp::List figures;
  for (const auto& [name, value] : error.figures()) figures[name] = value;
  r_function("signal_error")(error.kind(), std::string(error.what()), figures);
}

Console& r_console() {
  static RConsole console;
  return console;
}

bool is_r_thread() { return std::this_thread::get_id() == r_thread; }

void check_interrupt() {
  if (!is_r_thread()) return;
  Rcpp::unwindProtect([] {
    R_CheckUserInterrupt();
    return R_NilValue;
  });
}

Rcpp::Function r_function(const char* name) {
  if (!is_r_thread()) throw ArgumentError("That needs R, which runs only on its own thread.");
  return Rcpp::Environment::namespace_env("gpumat")[name];
}

SEXP run_guarded(const std::function<SEXP()>& body) {
  if (profiler::is_on()) profiler::set_call(Rcpp::as<std::string>(r_function("users_call_text")()));
  try {
    const Rcpp::Shield<SEXP> result(with_recovery(body));
    signal_warnings();
    return result;
  } catch (const Error& error) {
    signal_error(error);
  } catch (const std::bad_alloc&) {
    signal_error(MemoryError("The host is out of memory. Remove large objects, then try again."));
  }
  return R_NilValue;
}

SEXP unless_too_large(const std::function<SEXP()>& body) {
  return guarded([&]() -> SEXP {
    try {
      return body();
    } catch (const DriverShortage&) {
      throw;
    } catch (const MemoryError&) {
      return R_NilValue;
    }
  });
}

void collect_garbage(Collection depth) {
  if (is_r_thread()) r_function("collect_garbage")(depth == Collection::full);
}

}  // namespace gpumat
