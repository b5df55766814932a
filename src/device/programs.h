#pragma once

#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "core/dtype.h"
#include "core/error.h"
#include "device/catalogue.h"

namespace gpumat {

// The macros that a program is built with.
class Defines {
 public:
  Defines& set(std::string_view name, std::string_view value);
  Defines& set(std::string_view name, Index value) { return set(name, std::to_string(value)); }
  Defines& set(std::string_view name, DType type) { return set(name, cl_name(type)); }

  const std::string& options() const { return options_; }

 private:
  std::string options_;
};

// A part of a program: a file under inst/kernels, or code that we generated.
struct Source {
  std::string_view text;
  bool is_file = true;

  Source(const char* file) : text(file) {}

  static Source literal(std::string_view code) {
    Source source("");
    source.text = code;
    source.is_file = false;
    return source;
  }
};

struct BuildFailure : KernelRefused {
  BuildFailure(const std::string& message, std::string log)
      : KernelRefused(message), log(std::move(log)) {}

  std::string log;  // all that the compiler said
};

// Builds each program once for a device, whichever of its kernels are asked for.
class Programs {
 public:
  static void set_directory(std::string path);

  Programs(const DeviceInfo& device, cl_context context) : device_(device), context_(context) {}

  // The kernel `name` of the sources joined in order. Throws KernelRefused if it does not build.
  cl_kernel kernel(const char* name, const std::vector<Source>& sources, const Defines& defines);

  // Other people's source, as it is. `name` is for the message if it does not build.
  Owned<cl_program> compile(std::string_view name, const std::string& source,
                            const std::string& options = "") const;

  // Every kernel of such a program.
  static std::vector<Owned<cl_kernel>> kernels_of(cl_program program);

  // Lets the kernels that did not build be tried again.
  void forget_refusals();
  void forget_all() { outcomes_.clear(); }

 private:
  // A refusal is remembered too, so that each fallback costs one build.
  struct Outcome {
    std::unordered_map<std::string, Owned<cl_kernel>> kernels;
    std::string refusal;
  };

  Owned<cl_program> build(const char* name, const std::vector<Source>& sources,
                          const Defines& defines) const;
  Owned<cl_kernel> load(cl_program program, const char* name) const;

  const DeviceInfo& device_;
  cl_context context_;
  std::unordered_map<std::string, Outcome> outcomes_;
};

}  // namespace gpumat
