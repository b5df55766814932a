// Finding the routine that a caller would have had without us.

#include <dlfcn.h>
#include <link.h>

#include <exception>

#include "intercept/routine.h"

namespace gpumat::intercept {
namespace {

std::vector<std::string> loaded_libraries() {
  std::vector<std::string> paths;
  const auto note = [](dl_phdr_info* library, std::size_t /*size*/, void* all) {
    static_cast<std::vector<std::string>*>(all)->emplace_back(library->dlpi_name);
    return 0;
  };
  dl_iterate_phdr(note, &paths);
  return paths;
}

bool is_ours(void* address) {
  Dl_info theirs{};
  Dl_info ours{};
  dladdr(address, &theirs);
  dladdr(reinterpret_cast<void*>(&find_real), &ours);
  return theirs.dli_fbase == ours.dli_fbase;
}

// R loads LAPACK late and locally, where RTLD_NEXT does not look. The library that has the routine
// is left open, so that it stays.
void* in_a_local_library(const char* symbol) {
  for (const std::string& path : loaded_libraries()) {
    void* library = dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
    if (library == nullptr) continue;
    void* found = dlsym(library, symbol);
    if (found != nullptr && !is_ours(found)) return found;
    dlclose(library);
  }
  return nullptr;
}

}  // namespace

void* find_real(Routine& routine) {
  const std::string symbol = std::string(routine.name) + "_";
  void* real = dlsym(RTLD_NEXT, symbol.c_str());
  if (real == nullptr) real = in_a_local_library(symbol.c_str());
  // Without us, the caller could not have been loaded.
  if (real == nullptr) std::terminate();
  return routine.real = real;
}

}  // namespace gpumat::intercept
