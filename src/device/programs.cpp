#include "device/programs.h"

#include <fstream>

#include "core/profiler.h"

namespace gpumat {
namespace {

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

}  // namespace

Defines& Defines::set(std::string_view name, std::string_view value) {
  options_.append(" -D").append(name).append("=").append(value);
  return *this;
}

void Programs::set_directory(std::string path) { kernel_directory = std::move(path); }

cl_kernel Programs::kernel(const char* name, const std::vector<Source>& sources,
                           const Defines& defines) {
  std::string key = name + defines.options();
  for (const Source& part : sources) key.append(" ").append(part.text);
  auto found = outcomes_.find(key);
  if (found == outcomes_.end()) {
    std::string source;
    for (const Source& part : sources) {
      source += part.is_file ? read_kernel_file(part.text) : std::string(part.text);
    }
    found = outcomes_.emplace(std::move(key), build(name, source, defines)).first;
  }
  if (!found->second.kernel) throw KernelRefused(found->second.refusal);
  return found->second.kernel.get();
}

void Programs::forget_refusals() {
  for (auto entry = outcomes_.begin(); entry != outcomes_.end();) {
    entry = entry->second.kernel ? std::next(entry) : outcomes_.erase(entry);
  }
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
  const cl_int status =
      cl().BuildProgram(program.get(), 1, &device_.id, all.c_str(), nullptr, nullptr);
  // The last is Apple's.
  if (status == CL_BUILD_PROGRAM_FAILURE || status == CL_INVALID_BINARY ||
      status == CL_DEVICE_NOT_AVAILABLE) {
    refuse(device_, program.get(), name);
  }
  check(status, "building a kernel");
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

Programs::Outcome Programs::build(const char* name, const std::string& source,
                                  const Defines& defines) const {
  const std::string preludes = read_kernel_file("prelude.cl") +
                               (device_.has_double ? read_kernel_file("prelude_fp64.cl") : "");
  try {
    const Owned<cl_program> program = compile(name, preludes + source, defines.options());
    cl_int status = CL_SUCCESS;
    Owned<cl_kernel> kernel(cl().CreateKernel(program.get(), name, &status));
    // Apple's compiler finishes its work only now.
    if (status == CL_INVALID_KERNEL) refuse(device_, program.get(), name);
    check(status, "loading a kernel");
    return {std::move(kernel), ""};
  } catch (const KernelRefused& refusal) {
    return {nullptr, refusal.what()};
  }
}

}  // namespace gpumat
