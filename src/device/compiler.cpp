#include "device/compiler.h"

#include "core/profiler.h"

namespace gpumat {
namespace {

// NVIDIA's compiler targets sm_90, which lacks Hopper's own instructions. So kernels hide those in
// comments that start like this, and their PTX is built a second time, for sm_90a.
constexpr std::string_view kHopperMarker = "//sm_90a ";
constexpr std::string_view kHopperTarget = ".target sm_90";

// The compiler's first complaint, without the source lines that it quotes.
std::string first_error(const std::string& log) {
  std::istringstream lines(log);
  for (std::string line; std::getline(lines, line);) {
    if (line.find("error") != std::string::npos) return line;
  }
  return log.empty() ? "its compiler gave no reason" : log.substr(0, log.find('\n'));
}

}  // namespace

Owned<cl_program> Compiler::compile(const ProgramText& program) const {
  const PhaseTimer timer(Phase::compile);
  const char* start = program.source.c_str();
  auto built =
      create("loading a kernel", cl().CreateProgramWithSource, context_, 1, &start, nullptr);
  // Some drivers print their count of warnings on the console.
  std::string options = "-w" + program.options;
  if (device_.can_round_floats_exactly) options += " -cl-fp32-correctly-rounded-divide-sqrt";
  finish(built.get(), program.name, options);
  return built;
}

Owned<cl_program> Compiler::build(const ProgramText& program) const {
  Owned<cl_program> first = compile(program);
  if (program.source.find(kHopperMarker) == std::string::npos) return first;
  std::string ptx = binary_of(first.get());
  const std::size_t target = ptx.find(kHopperTarget);
  if (target == std::string::npos) {
    throw KernelRefused(
        text(device_.name, " did not give the PTX of the kernel ", program.name, "."));
  }
  const std::size_t suffix = target + kHopperTarget.size();
  if (ptx[suffix] != 'a') ptx.insert(suffix, "a");
  for (std::size_t at = 0; (at = ptx.find(kHopperMarker, at)) != std::string::npos;) {
    ptx.erase(at, kHopperMarker.size());
  }
  return from_binary(ptx, program.name);
}

std::string Compiler::binary_of(cl_program program) {
  std::size_t size = 0;
  check(cl().GetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, nullptr),
        "building a kernel");
  std::string binary(size, '\0');
  char* bytes = binary.data();
  check(cl().GetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof bytes, &bytes, nullptr),
        "building a kernel");
  return binary;
}

Owned<cl_program> Compiler::from_binary(const std::string& binary, std::string_view name) const {
  const PhaseTimer timer(Phase::compile);
  const std::size_t size = binary.size();
  const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
  auto program = create("loading a kernel", cl().CreateProgramWithBinary, context_, 1, &device_.id,
                        &size, &bytes, nullptr);
  finish(program.get(), name, "");
  return program;
}

Owned<cl_kernel> Compiler::kernel_of(cl_program program, const char* name) const {
  cl_int status = CL_SUCCESS;
  Owned<cl_kernel> kernel(cl().CreateKernel(program, name, &status));
  // Apple's compiler finishes its work only now.
  if (status == CL_INVALID_KERNEL) refuse(program, name);
  check(status, "loading a kernel");
  return kernel;
}

std::vector<Owned<cl_kernel>> Compiler::kernels_of(cl_program program) {
  cl_uint count = 0;
  check(cl().CreateKernelsInProgram(program, 0, nullptr, &count), "loading a kernel");
  if (count == 0) return {};
  std::vector<cl_kernel> kernels(count);
  check(cl().CreateKernelsInProgram(program, count, kernels.data(), nullptr), "loading a kernel");
  return {kernels.begin(), kernels.end()};
}

void Compiler::finish(cl_program program, std::string_view name, const std::string& options) const {
  const cl_int status =
      cl().BuildProgram(program, 1, &device_.id, options.c_str(), nullptr, nullptr);
  // The last is Apple's.
  if (status == CL_BUILD_PROGRAM_FAILURE || status == CL_INVALID_BINARY ||
      status == CL_DEVICE_NOT_AVAILABLE) {
    refuse(program, name);
  }
  check(status, "building a kernel");
}

void Compiler::refuse(cl_program program, std::string_view name) const {
  const std::string log =
      query_text(cl().GetProgramBuildInfo, program, device_.id, CL_PROGRAM_BUILD_LOG);
  throw BuildFailure(text(device_.name, " cannot build the kernel ", name, ": ", first_error(log)),
                     log);
}

}  // namespace gpumat
