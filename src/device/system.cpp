#include "device/system.h"

#include <array>
#include <fstream>
#include <limits>
#include <string>

#ifdef _WIN32
#define NOMINMAX
#include <windows.h>
#else
#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>
#endif

namespace gpumat::system {
namespace {

// In the order of enum Library.
using LibraryFiles = std::array<const char*, 3>;

#if defined(_WIN32)
constexpr LibraryFiles kFiles{"OpenCL.dll", nullptr, "nvml.dll"};
constexpr std::string_view kAdvice =
    "Install the graphics driver from your card's maker (NVIDIA, AMD or Intel), then restart R.";
#elif defined(__APPLE__)
constexpr LibraryFiles kFiles{"/System/Library/Frameworks/OpenCL.framework/OpenCL", nullptr,
                              nullptr};
constexpr std::string_view kAdvice =
    "macOS includes OpenCL, so there is nothing to install, but virtual machines may hide it.";
#else
constexpr LibraryFiles kFiles{"libOpenCL.so.1", "libnvidia-opencl.so.1", "libnvidia-ml.so.1"};
constexpr std::string_view kAdvice =
    "Install your graphics card's driver with its OpenCL part, or PoCL to use the CPU "
    "(Debian and Ubuntu: sudo apt-get install ocl-icd-libopencl1 pocl-opencl-icd), "
    "then restart R.";
#endif

}  // namespace

std::string_view driver_advice() { return kAdvice; }

void* open_library(Library library) {
  const char* file = kFiles[static_cast<std::size_t>(library)];
  if (file == nullptr) return nullptr;
#ifdef _WIN32
  return LoadLibraryA(file);
#else
  return dlopen(file, RTLD_NOW | RTLD_LOCAL);
#endif
}

#ifdef _WIN32

void* find_symbol(void* library, const char* name) {
  return reinterpret_cast<void*>(GetProcAddress(static_cast<HMODULE>(library), name));
}

Index memory_allowed() {
  MEMORYSTATUSEX status{};
  status.dwLength = sizeof status;
  GlobalMemoryStatusEx(&status);
  return static_cast<Index>(status.ullTotalPhys);
}

#else

void* find_symbol(void* library, const char* name) { return dlsym(library, name); }

namespace {

// The least number in `file` of a control group and of those above it.
Index least_limit(const std::string& root, std::string group, const std::string& file) {
  Index least = std::numeric_limits<Index>::max();
  for (;; group.erase(group.rfind('/'))) {
    Index limit = 0;
    if (std::ifstream(std::string(root).append(group).append(file)) >> limit) {
      least = std::min(least, limit);
    }
    if (group.find('/') == std::string::npos) return least;
  }
}

}  // namespace

Index memory_allowed() {
  Index allowed = Index{sysconf(_SC_PHYS_PAGES)} * sysconf(_SC_PAGESIZE);
  std::ifstream groups("/proc/self/cgroup");
  // Each line is "id:controllers:path". Version 2 names no controllers.
  for (std::string line; std::getline(groups, line);) {
    const std::string group = line.substr(line.rfind(':') + 1);
    if (line.find("::") != std::string::npos) {
      allowed = std::min(allowed, least_limit("/sys/fs/cgroup", group, "/memory.max"));
    } else if (line.find(":memory:") != std::string::npos) {
      allowed =
          std::min(allowed, least_limit("/sys/fs/cgroup/memory", group, "/memory.limit_in_bytes"));
    }
  }
  return allowed;
}

#endif

void advise_large_pages([[maybe_unused]] void* data, [[maybe_unused]] Index bytes) {
#ifdef MADV_HUGEPAGE
  constexpr Index kLargePage = Index{2} << 20;
  if (bytes < 2 * kLargePage) return;
  const auto skip = static_cast<Index>(-reinterpret_cast<std::uintptr_t>(data) % kLargePage);
  madvise(static_cast<char*>(data) + skip, (bytes - skip) / kLargePage * kLargePage, MADV_HUGEPAGE);
#endif
}

}  // namespace gpumat::system
