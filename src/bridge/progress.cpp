#include "bridge/session.h"
#include "memory/host_runtime.h"

namespace gpumat {

class Progress::Bar {
 public:
  explicit Bar(Index steps)
      : steps_(steps), delay_(Rcpp::as<double>(r_function("progress_delay")())) {}
  ~Bar() {
    if (percent_shown_ >= 0) REprintf("\r%*s\r", kWidth + 14, "");
  }
  Bar(const Bar&) = delete;
  Bar& operator=(const Bar&) = delete;

  void advance(Index count) {
    done_ += count;
    const auto percent = static_cast<int>(100 * done_ / steps_);
    if (percent <= percent_shown_ || seconds_since(start_) < delay_) return;
    std::string bar(kWidth, ' ');
    std::fill_n(bar.begin(), kWidth * percent / 100, '=');
    REprintf("\rgpumat [%s] %3d%%", bar.c_str(), percent);
    percent_shown_ = percent;
  }

 private:
  static constexpr int kWidth = 40;

  Index steps_, done_ = 0;
  double delay_;
  Clock::time_point start_ = Clock::now();
  int percent_shown_ = -1;
};

Progress::Progress(Index steps) : bar_(is_r_thread() ? std::make_unique<Bar>(steps) : nullptr) {}
Progress::~Progress() = default;

void Progress::step(Index count) {
  if (bar_) bar_->advance(count);
  check_interrupt();
}

}  // namespace gpumat
