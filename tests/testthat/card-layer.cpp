// An OpenCL layer that has PoCL pass for a graphics card, and keeps each program as that card would
// get it. helper-cards.R describes the card in environment variables.

#include <cstdlib>
#include <fstream>
#include <regex>
#include <string>

#include "layer.h"

namespace {

constexpr cl_device_info kNvidiaCapabilityMajor = 0x4000;
constexpr cl_device_info kNvidiaCapabilityMinor = 0x4001;

const cl_icd_dispatch* driver = nullptr;

std::string setting(const std::string& name) {
  const char* value = std::getenv(("CARD_" + name).c_str());
  return value == nullptr ? "" : value;
}

template <class Number>
std::string bytes_of(Number number) {
  return {reinterpret_cast<const char*>(&number), sizeof number};
}

// Empty where PoCL's own answer will do.
std::string answer_to(cl_device_info what) {
  const auto number = [](const char* name) { return std::stoul(setting(name)); };
  switch (what) {
    case CL_DEVICE_TYPE: return bytes_of<cl_device_type>(CL_DEVICE_TYPE_GPU);
    case CL_DEVICE_NAME: return setting("name") + '\0';
    case CL_DEVICE_VERSION: return "OpenCL " + setting("version") + '\0';
    case CL_DEVICE_EXTENSIONS: return setting("extensions") + '\0';
    case CL_DEVICE_VENDOR_ID: return bytes_of<cl_uint>(number("vendor"));
    case CL_DEVICE_MAX_COMPUTE_UNITS: return bytes_of<cl_uint>(number("units"));
    case CL_DEVICE_MAX_WORK_GROUP_SIZE: return bytes_of<std::size_t>(number("group"));
    case kNvidiaCapabilityMajor: return bytes_of<cl_uint>(number("capability") / 10);
    case kNvidiaCapabilityMinor: return bytes_of<cl_uint>(number("capability") % 10);
    default: return "";
  }
}

cl_int describe(cl_device_id device, cl_device_info what, std::size_t size, void* value,
                std::size_t* needed) {
  const std::string answer = answer_to(what);
  if (answer.empty()) return driver->clGetDeviceInfo(device, what, size, value, needed);
  if (needed != nullptr) *needed = answer.size();
  if (value != nullptr) answer.copy(static_cast<char*>(value), size);
  return CL_SUCCESS;
}

std::string source_of(cl_program program) {
  std::size_t size = 0;
  driver->clGetProgramInfo(program, CL_PROGRAM_SOURCE, 0, nullptr, &size);
  std::string source(size, '\0');
  driver->clGetProgramInfo(program, CL_PROGRAM_SOURCE, size, source.data(), nullptr);
  return source.substr(0, source.find('\0'));
}

// A kept program has its options in a comment on its first line. PoCL then builds it without what
// is the card's own, unless it needs tensor cores or holds the text in CARD_refused.
cl_int build(cl_program program, cl_uint devices, const cl_device_id* list, const char* options,
             void (*notify)(cl_program, void*), void* data) {
  const std::string kept = "// " + std::string(options) + "\n" + source_of(program);
  const std::string name = std::to_string(std::hash<std::string>()(kept));
  std::ofstream(setting("programs") + "/" + name + ".cl") << kept;
  for (const std::string& refused : {std::string("mma.sync.aligned"), setting("refused")}) {
    if (!refused.empty() && kept.find(refused) != std::string::npos)
      return CL_BUILD_PROGRAM_FAILURE;
  }
  static const std::regex capability("CAPABILITY=[0-9]+"), language(" -cl-std=[^ ]+");
  const std::string plain =
      std::regex_replace(std::regex_replace(options, capability, "CAPABILITY=0"), language, "");
  return driver->clBuildProgram(program, devices, list, plain.c_str(), notify, data);
}

}  // namespace

void intercept(const cl_icd_dispatch& real, cl_icd_dispatch& layer) {
  driver = &real;
  layer.clGetDeviceInfo = describe;
  layer.clBuildProgram = build;
}
