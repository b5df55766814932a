#pragma once

// The line that says what is taking long.

#include <chrono>
#include <string>

#include "core/profiler.h"

namespace gpumat {

// Where a user watches and interrupts the work. A caller of BLAS has none.
class Console {
 public:
  static inline Console* attached = nullptr;

  // Null on any thread but its own.
  static Console* here() { return attached != nullptr && attached->is_here() ? attached : nullptr; }

  // The seconds after which work shows itself.
  virtual double delay() = 0;
  virtual void print(const std::string& text) = 0;

  // Throws if the user has interrupted.
  virtual void check_interrupt() = 0;

 protected:
  ~Console() = default;

 private:
  virtual bool is_here() const = 0;
};

// An operation of many steps, which the user can interrupt. `doing` is such as "sorting".
class Progress {
 public:
  Progress(std::string doing, Index steps);
  ~Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  void step(Index count = 1);

 private:
  Console* const console_ = Console::here();
  const std::string doing_;
  const Index steps_;
  const double delay_;
  const Clock::time_point start_ = Clock::now();
  Index done_ = 0, percent_shown_ = -1;
};

// A wait of unknown length. Waits that follow each other closely count as one.
class Waiting {
 public:
  static constexpr std::chrono::milliseconds kBetweenSigns{50};

  explicit Waiting(const char* doing);
  ~Waiting();
  Waiting(const Waiting&) = delete;
  Waiting& operator=(const Waiting&) = delete;

  // A sign of life, from a wait that the user can interrupt.
  void go_on() const;

 private:
  void show() const;

  Console* const console_ = Console::here();
  const char* const doing_;
  const double delay_;
};

}  // namespace gpumat
