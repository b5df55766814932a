#include "bridge/session.h"
#include "memory/host_runtime.h"

namespace gpumat {
namespace {

constexpr int kBarWidth = 40;

void draw_bar(int percent) {
  std::string bar(kBarWidth, ' ');
  std::fill_n(bar.begin(), kBarWidth * percent / 100, '=');
  REprintf("\rgpumat [%s] %3d%%", bar.c_str(), percent);
}

void erase_bar() { REprintf("\r%*s\r", kBarWidth + 14, ""); }

}  // namespace

Progress::Progress(Index steps)
    : steps_(steps), delay_(Rcpp::as<double>(r_function("progress_delay")())) {}

Progress::~Progress() {
  if (percent_shown_ >= 0) erase_bar();
}

void Progress::step(Index count) {
  done_ += count;
  const auto percent = static_cast<int>(100 * done_ / steps_);
  if (percent > percent_shown_ &&
      std::chrono::duration<double>(Clock::now() - start_).count() >= delay_) {
    draw_bar(percent);
    percent_shown_ = percent;
  }
  Rcpp::unwindProtect([] {
    R_CheckUserInterrupt();
    return R_NilValue;
  });
}

}  // namespace gpumat
