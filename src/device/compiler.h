#pragma once

// The driver's compiler, as both R's process and the builders call it.

#include <string>
#include <string_view>

#include "core/error.h"
#include "device/catalogue.h"

namespace gpumat {

struct BuildFailure : KernelRefused {
  BuildFailure(const std::string& message, std::string log)
      : KernelRefused(message), log(std::move(log)) {}

  std::string log;  // all that the compiler said
};

// All that the compiler is given. The name is for the message if it does not build.
struct ProgramText {
  std::string name, source, options;
};

// Each function throws KernelRefused if the program does not build.
class Compiler {
 public:
  Compiler(const DeviceInfo& device, cl_context context) : device_(device), context_(context) {}

  // Other people's source, as it is.
  Owned<cl_program> compile(const ProgramText& program) const;

  // Ours, which may hold Hopper's own instructions.
  Owned<cl_program> build(const ProgramText& program) const;

  static std::string binary_of(cl_program program);
  Owned<cl_program> from_binary(const std::string& binary, std::string_view name) const;

  Owned<cl_kernel> kernel_of(cl_program program, const char* name) const;
  static std::vector<Owned<cl_kernel>> kernels_of(cl_program program);

 private:
  void finish(cl_program program, std::string_view name, const std::string& options) const;
  [[noreturn]] void refuse(cl_program program, std::string_view name) const;

  const DeviceInfo& device_;
  cl_context context_;
};

}  // namespace gpumat
