#include "core/progress.h"

#include <cmath>
#include <utility>

#include "core/error.h"

namespace gpumat {
namespace {

constexpr Index kBarWidth = 30;

// After a longer pause than this, a wait is a new one.
constexpr double kMostPauseSeconds = 0.3;

std::size_t width_shown = 0;
Clock::time_point waits_began, last_wait_ended;

void replace_line(Console& console, std::string line) {
  const std::size_t width = line.size();
  line.resize(std::max(width, std::exchange(width_shown, width)), ' ');
  if (!line.empty()) console.print("\r" + line + (width == 0 ? "\r" : ""));
}

double delay_of(Console* console) { return console != nullptr ? console->delay() : HUGE_VAL; }

}  // namespace

Progress::Progress(std::string doing, Index steps)
    : doing_(std::move(doing)), steps_(steps), delay_(delay_of(console_)) {}

Progress::~Progress() {
  if (percent_shown_ >= 0) replace_line(*console_, "");
}

void Progress::step(Index count) {
  if (console_ == nullptr) return;
  done_ += count;
  const Index percent = done_ >= steps_ ? 100 : 100 * done_ / steps_;
  if ((percent > percent_shown_ || width_shown == 0) && seconds_since(start_) >= delay_) {
    std::string bar(kBarWidth * percent / 100, '=');
    bar.resize(kBarWidth, ' ');
    replace_line(*console_, text("gpumat: ", doing_, " [", bar, "] ", percent, "%"));
    percent_shown_ = percent;
  }
  console_->check_interrupt();
}

Waiting::Waiting(const char* doing) : doing_(doing), delay_(delay_of(console_)) {
  if (console_ == nullptr) return;
  if (seconds_since(last_wait_ended) > kMostPauseSeconds) waits_began = Clock::now();
  show();
}

Waiting::~Waiting() {
  if (console_ == nullptr) return;
  last_wait_ended = Clock::now();
  if (seconds_since(waits_began) >= delay_) replace_line(*console_, "");
}

void Waiting::go_on() const {
  if (console_ == nullptr) return;
  show();
  console_->check_interrupt();
}

void Waiting::show() const {
  const double seconds = seconds_since(waits_began);
  if (seconds < delay_) return;
  replace_line(*console_, text("gpumat: ", doing_, ", ", std::lround(seconds), " s"));
}

}  // namespace gpumat
