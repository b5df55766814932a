#include "core/progress.h"

#include "bridge/session.h"
#include "core/profiler.h"

namespace gpumat {
namespace {

constexpr int kBarWidth = 30;

// After a longer pause than this, a wait is a new one.
constexpr double kMostPauseSeconds = 0.3;

int width_shown = 0;

// Replaces what the line says.
void show(const std::string& line) {
  const auto width = static_cast<int>(line.size());
  if (width > 0) {
    REprintf("\r%-*s", width_shown, line.c_str());
  } else if (width_shown > 0) {
    REprintf("\r%*s\r", width_shown, "");
  }
  width_shown = width;
}

double progress_delay() { return Rcpp::as<double>(r_function("progress_delay")()); }

Clock::time_point waits_began, last_wait_ended;
double delay_of_waits = 0;

void show_wait(const char* doing) {
  const double seconds = seconds_since(waits_began);
  if (seconds >= delay_of_waits) show(text("gpumat: ", doing, ", ", std::lround(seconds), " s"));
}

}  // namespace

class Progress::Bar {
 public:
  Bar(std::string_view doing, Index steps) : doing_(doing), steps_(steps) {}
  ~Bar() {
    if (percent_shown_ >= 0) show("");
  }
  Bar(const Bar&) = delete;
  Bar& operator=(const Bar&) = delete;

  void advance(Index count) {
    done_ += count;
    const auto percent = static_cast<int>(100 * done_ / steps_);
    if ((percent <= percent_shown_ && width_shown > 0) || seconds_since(start_) < delay_) return;
    std::string bar(kBarWidth, ' ');
    std::fill_n(bar.begin(), kBarWidth * percent / 100, '=');
    show(text("gpumat: ", doing_, " [", bar, "] ", percent, "%"));
    percent_shown_ = percent;
  }

 private:
  std::string doing_;
  Index steps_, done_ = 0;
  double delay_ = progress_delay();
  Clock::time_point start_ = Clock::now();
  int percent_shown_ = -1;
};

Progress::Progress(std::string_view doing, Index steps)
    : bar_(is_r_thread() ? std::make_unique<Bar>(doing, steps) : nullptr) {}
Progress::~Progress() = default;

void Progress::step(Index count) {
  if (bar_) bar_->advance(count);
  check_interrupt();
}

Waiting::Waiting(const char* doing) : doing_(doing) {
  if (!is_r_thread()) return;
  if (seconds_since(last_wait_ended) > kMostPauseSeconds) waits_began = Clock::now();
  delay_of_waits = progress_delay();
  show_wait(doing_);
}

Waiting::~Waiting() {
  if (!is_r_thread()) return;
  last_wait_ended = Clock::now();
  show("");
}

void Waiting::go_on() const {
  if (is_r_thread()) show_wait(doing_);
  check_interrupt();
}

}  // namespace gpumat
