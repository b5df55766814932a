#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <unordered_map>

#include "core/dtype.h"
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

// Builds each kernel once for a device, from the files under inst/kernels.
class Programs {
 public:
  static void set_directory(std::string path);

  Programs(const DeviceInfo& device, cl_context context) : device_(device), context_(context) {}

  // The kernel `name` of the files joined in order. Throws KernelRefused if it does not build.
  cl_kernel kernel(const char* name, std::initializer_list<std::string_view> files,
                   const Defines& defines);

 private:
  // A refusal is remembered too, so that each fallback costs one build.
  struct Outcome {
    Owned<cl_kernel> kernel;
    std::string refusal;
  };

  Outcome build(const char* name, const std::string& source, const Defines& defines) const;

  const DeviceInfo& device_;
  cl_context context_;
  std::unordered_map<std::string, Outcome> outcomes_;
};

}  // namespace gpumat
