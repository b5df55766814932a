#include "device/system.h"

#include <array>

#ifdef _WIN32
#include <windows.h>
#else
#include <dlfcn.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/select.h>
#include <sys/socket.h>
#endif

namespace gpumat::system {
namespace {

// In the order of enum Library.
using LibraryFiles = std::array<std::string_view, 4>;

#if defined(_WIN32)
constexpr LibraryFiles kFiles{"OpenCL.dll", "", "nvml.dll", "clblast.dll"};
#elif defined(__APPLE__)
constexpr LibraryFiles kFiles{"/System/Library/Frameworks/OpenCL.framework/OpenCL", "", "",
                              "libclblast.dylib"};
#else
constexpr LibraryFiles kFiles{"libOpenCL.so.1", "libnvidia-opencl.so.1", "libnvidia-ml.so.1",
                              "libclblast.so.1"};
#endif

}  // namespace

std::string_view file_of(Library library) { return kFiles[static_cast<std::size_t>(library)]; }

void* open_library(Library library) {
  const std::string file(file_of(library));
  if (file.empty()) return nullptr;
#ifdef _WIN32
  return LoadLibraryA(file.c_str());
#else
  return dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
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

int send_without_delay(int) { return 0; }

#else

void* find_symbol(void* library, const char* name) { return dlsym(library, name); }

void on_fork(void (*handler)()) { pthread_atfork(nullptr, nullptr, handler); }

void keep_loaded() {
  Dl_info self{};
  if (dladdr(reinterpret_cast<void*>(&keep_loaded), &self) != 0) dlopen(self.dli_fname, RTLD_NOW);
}

// R does not tell the numbers of its sockets, but they are IPv4 and within select()'s range.
int send_without_delay(int port) {
  int changed = 0;
  for (int socket = 0; socket < FD_SETSIZE; socket++) {
    const auto has_port = [&](auto* name_of_end) {
      sockaddr_in end{};
      socklen_t size = sizeof end;
      return name_of_end(socket, reinterpret_cast<sockaddr*>(&end), &size) == 0 &&
             end.sin_family == AF_INET && ntohs(end.sin_port) == port;
    };
    int is_on = 0;
    socklen_t size = sizeof is_on;
    if (getsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &is_on, &size) != 0 || is_on != 0) continue;
    is_on = 1;
    if (has_port(getsockname) || has_port(getpeername)) {
      changed += setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &is_on, size) == 0 ? 1 : 0;
    }
  }
  return changed;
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
