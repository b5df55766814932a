#include "device/programs.h"

#include <fstream>

#include "core/profiler.h"
#include "device/loop_guard.h"

namespace gpumat {
namespace {

// NVIDIA's compiler targets sm_90, which lacks Hopper's own instructions. So kernels hide those in
// comments that start like this, and their PTX is built a second time, for sm_90a.
constexpr std::string_view kHopperMarker = "//sm_90a ";
constexpr std::string_view kHopperTarget = ".target sm_90";

std::string kernel_directory;

std::string read_kernel_file(std::string_view file) {
  const std::string path = text(kernel_directory, "/", file);
  std::ifstream in(path);
  if (!in) throw DeviceError(text("Cannot read ", path, ". Install gpumat again."));
  return text(in.rdbuf());
}

// The compiler's first complaint, without the source lines that it quotes.
std::string first_error(const std::string& log) {
  std::istringstream lines(log);
  for (std::string line; std::getline(lines, line);) {
    if (line.find("error") != std::string::npos) return line;
  }
  return log.empty() ? "its compiler gave no reason" : log.substr(0, log.find('\n'));
}

[[noreturn]] void refuse(const DeviceInfo& device, cl_program program, std::string_view name) {
  const std::string log =
      query_text(cl().GetProgramBuildInfo, program, device.id, CL_PROGRAM_BUILD_LOG);
  throw BuildFailure(text(device.name, " cannot build the kernel ", name, ": ", first_error(log)),
                     log);
}

void build_program(const DeviceInfo& device, cl_program program, std::string_view name,
                   const std::string& options) {
  const cl_int status =
      cl().BuildProgram(program, 1, &device.id, options.c_str(), nullptr, nullptr);
  // The last is Apple's.
  if (status == CL_BUILD_PROGRAM_FAILURE || status == CL_INVALID_BINARY ||
      status == CL_DEVICE_NOT_AVAILABLE) {
    refuse(device, program, name);
  }
  check(status, "building a kernel");
}

// A kernel keeps its program alive.
cl_program program_of(cl_kernel kernel) {
  cl_program program = nullptr;
  check(cl().GetKernelInfo(kernel, CL_KERNEL_PROGRAM, sizeof(cl_program), &program, nullptr),
        "loading a kernel");
  return program;
}

std::string binary_of(cl_program program) {
  std::size_t size = 0;
  check(cl().GetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, nullptr),
        "building a kernel");
  std::string binary(size, '\0');
  char* bytes = binary.data();
  check(cl().GetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof bytes, &bytes, nullptr),
        "building a kernel");
  return binary;
}

Owned<cl_program> rebuilt_for_hopper(const DeviceInfo& device, cl_context context, cl_program first,
                                     std::string_view name) {
  const PhaseTimer timer(Phase::compile);
  std::string ptx = binary_of(first);
  const std::size_t target = ptx.find(kHopperTarget);
  if (target == std::string::npos) {
    throw KernelRefused(text(device.name, " did not give the PTX of the kernel ", name, "."));
  }
  const std::size_t suffix = target + kHopperTarget.size();
  if (ptx[suffix] != 'a') ptx.insert(suffix, "a");
  for (std::size_t at = 0; (at = ptx.find(kHopperMarker, at)) != std::string::npos;) {
    ptx.erase(at, kHopperMarker.size());
  }
  const std::size_t size = ptx.size();
  const auto* bytes = reinterpret_cast<const unsigned char*>(ptx.data());
  auto program = create("loading a kernel", cl().CreateProgramWithBinary, context, 1, &device.id,
                        &size, &bytes, nullptr);
  build_program(device, program.get(), name, "");
  return program;
}

}  // namespace

Defines& Defines::set(std::string_view name, std::string_view value) {
  options_.append(" -D").append(name).append("=").append(value);
  return *this;
}

void Programs::set_directory(std::string path) { kernel_directory = std::move(path); }

cl_kernel Programs::kernel(const char* name, const std::vector<Source>& sources,
                           const Defines& defines) {
  std::string key = defines.options();
  for (const Source& part : sources) key.append(" ").append(part.text);
  Outcome& outcome = outcomes_[key];
  const auto found = outcome.kernels.find(name);
  if (found != outcome.kernels.end()) return found->second.get();
  if (!outcome.refusal.empty()) throw KernelRefused(outcome.refusal);
  try {
    Owned<cl_kernel> kernel = outcome.kernels.empty()
                                  ? load(build(name, sources, defines).get(), name)
                                  : load(program_of(outcome.kernels.begin()->second.get()), name);
    return outcome.kernels.emplace(name, std::move(kernel)).first->second.get();
  } catch (const KernelRefused& refusal) {
    outcome.refusal = refusal.what();
    throw;
  }
}

void Programs::forget_refusals() {
  for (auto& [key, outcome] : outcomes_) outcome.refusal.clear();
}

Owned<cl_program> Programs::compile(std::string_view name, const std::string& source,
                                    const std::string& options) const {
  const PhaseTimer timer(Phase::compile);
  const char* start = source.c_str();
  auto program =
      create("loading a kernel", cl().CreateProgramWithSource, context_, 1, &start, nullptr);
  // Some drivers print their count of warnings on the console.
  std::string all = "-w" + options;
  if (device_.can_round_floats_exactly) all += " -cl-fp32-correctly-rounded-divide-sqrt";
  build_program(device_, program.get(), name, all);
  return program;
}

std::vector<Owned<cl_kernel>> Programs::kernels_of(cl_program program) {
  cl_uint count = 0;
  check(cl().CreateKernelsInProgram(program, 0, nullptr, &count), "loading a kernel");
  if (count == 0) return {};
  std::vector<cl_kernel> kernels(count);
  check(cl().CreateKernelsInProgram(program, count, kernels.data(), nullptr), "loading a kernel");
  return {kernels.begin(), kernels.end()};
}

Owned<cl_program> Programs::build(const char* name, const std::vector<Source>& sources,
                                  const Defines& defines) const {
  std::string source = read_kernel_file("prelude.cl");
  if (device_.has_double) source += read_kernel_file("prelude_fp64.cl");
  const bool needs_guards = cuts_loops_short(device_);
  if (needs_guards) source += read_kernel_file("loop_guard.cl");
  for (const Source& part : sources) {
    source += part.is_file ? read_kernel_file(part.text) : std::string(part.text);
  }
  if (needs_guards) source = with_loop_guards(source);
  Owned<cl_program> program = compile(name, source, defines.options());
  if (source.find(kHopperMarker) == std::string::npos) return program;
  return rebuilt_for_hopper(device_, context_, program.get(), name);
}

Owned<cl_kernel> Programs::load(cl_program program, const char* name) const {
  cl_int status = CL_SUCCESS;
  Owned<cl_kernel> kernel(cl().CreateKernel(program, name, &status));
  // Apple's compiler finishes its work only now.
  if (status == CL_INVALID_KERNEL) refuse(device_, program, name);
  check(status, "loading a kernel");
  return kernel;
}

}  // namespace gpumat
