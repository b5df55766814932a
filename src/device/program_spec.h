#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/dtype.h"
#include "core/layout.h"

namespace gpumat {

// The macros that a program is built with.
class Defines {
 public:
  Defines() { options_.reserve(kUsualLength); }

  Defines& set(std::string_view name, std::string_view value) {
    options_.append(" -D").append(name).append("=").append(value);
    return *this;
  }
  Defines& set(std::string_view name, Index value) { return set(name, std::to_string(value)); }
  Defines& set(std::string_view name, DType type) { return set(name, cl_name(type)); }

  // In place of 1.2. The device must have it.
  Defines& in_opencl_c_3() {
    options_.append(" -cl-std=CL3.0");
    return *this;
  }

  // For a quicker build of a slower kernel. The device must have cl_nv_compiler_options.
  Defines& lightly_optimised() {
    options_.append(" -cl-nv-opt-level=1");
    return *this;
  }

  const std::string& options() const { return options_; }

 private:
  static constexpr std::size_t kUsualLength = 200;

  std::string options_;
};

// A part of a program: a file under inst/kernels, or code that we generated.
struct Source {
  std::string_view text;
  std::string_view name;  // by which programs are told apart
  bool is_file = true;

  Source(const char* file) : text(file), name(text) {}

  static Source literal(std::string_view code) { return literal(code, code); }
  static Source literal(std::string_view code, std::string_view name) {
    Source source("");
    source.text = code;
    source.name = name;
    source.is_file = false;
    return source;
  }
};

// What a program is made of. Its sources are joined in order.
struct ProgramSpec {
  std::vector<Source> sources;
  Defines defines;
};

}  // namespace gpumat
