#pragma once

// The line that says what is taking long. Whoever hosts the layers defines these classes.

#include <chrono>
#include <memory>
#include <string_view>

#include "core/layout.h"

namespace gpumat {

// An operation of many steps, which the user can interrupt. `doing` is such as "sorting".
class Progress {
 public:
  Progress(std::string_view doing, Index steps);
  ~Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  // Throws if the user has interrupted.
  void step(Index count = 1);

 private:
  class Bar;
  std::unique_ptr<Bar> bar_;
};

// A wait of unknown length. Waits that follow each other closely count as one.
class Waiting {
 public:
  static constexpr std::chrono::milliseconds kBetweenSigns{50};

  explicit Waiting(const char* doing);
  ~Waiting();
  Waiting(const Waiting&) = delete;
  Waiting& operator=(const Waiting&) = delete;

  // A sign of life, from a wait that can be broken off. Throws if the user has interrupted.
  void go_on() const;

 private:
  const char* doing_;
};

}  // namespace gpumat
