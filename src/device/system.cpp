#include "device/system.h"

#include <array>

#ifdef _WIN32
#define NOMINMAX
#include <windows.h>
#else
#include <dlfcn.h>
#include <pthread.h>
#include <sys/mman.h>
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

void on_fork(void (*)()) {}

void keep_loaded() {
  HMODULE module = nullptr;
  GetModuleHandleExA(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN,
                     reinterpret_cast<LPCSTR>(&keep_loaded), &module);
}

#else

void* find_symbol(void* library, const char* name) { return dlsym(library, name); }

void on_fork(void (*handler)()) { pthread_atfork(nullptr, nullptr, handler); }

void keep_loaded() {
  Dl_info self{};
  if (dladdr(reinterpret_cast<void*>(&keep_loaded), &self) != 0) dlopen(self.dli_fname, RTLD_NOW);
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
