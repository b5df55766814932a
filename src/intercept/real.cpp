// Finding the routine that a caller would have had without us.

#include <dlfcn.h>
#include <link.h>

#include <exception>

#include "intercept/routine.h"

namespace gpumat::intercept {
namespace {

struct Library {
  std::string path;
  std::uintptr_t begin = UINTPTR_MAX, end = 0;
};

std::vector<Library> loaded_libraries() {
  std::vector<Library> all;
  const auto note = [](dl_phdr_info* loaded, std::size_t /*size*/, void* list) {
    Library library{loaded->dlpi_name};
    std::for_each_n(loaded->dlpi_phdr, loaded->dlpi_phnum, [&](const auto& segment) {
      if (segment.p_type != PT_LOAD) return;
      const std::uintptr_t begin = loaded->dlpi_addr + segment.p_vaddr;
      library.begin = std::min(library.begin, begin);
      library.end = std::max<std::uintptr_t>(library.end, begin + segment.p_memsz);
    });
    static_cast<std::vector<Library>*>(list)->push_back(library);
    return 0;
  };
  dl_iterate_phdr(note, &all);
  return all;
}

// Code that is in no library, as a JIT compiler's is, stands for itself.
Library library_at(const void* code) {
  const auto address = reinterpret_cast<std::uintptr_t>(code);
  for (const Library& library : loaded_libraries()) {
    if (address >= library.begin && address < library.end) return library;
  }
  return {"", address, address + 1};
}

// In the library or those that it needs. One that has the symbol is left open, so that it stays.
void* find_in(const Library& library, const char* symbol) {
  void* handle = dlopen(library.path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  if (handle == nullptr) return nullptr;
  void* found = dlsym(handle, symbol);
  const bool is_ours =
      library_at(found).begin == library_at(reinterpret_cast<void*>(&resolve)).begin;
  if (found != nullptr && !is_ours) return found;
  dlclose(handle);
  return nullptr;
}

// Builds of BLAS with 64-bit integers may have the same names. The count here is 1 in its first 32
// bits, and negative in all 64.
bool has_short_integers(void* real) {
  using Sum = double(const std::int64_t*, const double*, const std::int64_t*);
  auto* sum = reinterpret_cast<Sum*>(find_in(library_at(real), "dasum_"));
  const std::int64_t count = 1 - (std::int64_t{1} << 32);
  const std::int64_t step = 1;
  const double one = 1;
  return sum != nullptr && sum(&count, &one, &step) == one;
}

Routine& bound_to(void* real, Routine& routine) {
  // Without us, the caller could not have been loaded.
  if (real == nullptr) std::terminate();
  routine.has_short_integers = has_short_integers(real);
  routine.real = real;
  return routine;
}

}  // namespace

// R loads LAPACK late and locally, where RTLD_NEXT does not look, and a package may bring another.
Routine& resolve(Routine& shared, const void* caller) {
  const auto address = reinterpret_cast<std::uintptr_t>(caller);
  for (Routine* own = shared.next_local; own != nullptr; own = own->next_local) {
    if (address >= own->callers_begin && address < own->callers_end) return *own;
  }
  const std::string symbol = std::string(shared.name) + "_";
  if (void* real = dlsym(RTLD_NEXT, symbol.c_str())) return bound_to(real, shared);

  const Library home = library_at(caller);
  void* real = find_in(home, symbol.c_str());
  for (const Library& library : loaded_libraries()) {
    if (real == nullptr) real = find_in(library, symbol.c_str());
  }
  Routine& own = bound_to(real, *new Routine{shared.name, home.begin, home.end});
  Routine* first = shared.next_local;
  do {
    own.next_local = first;
  } while (!shared.next_local.compare_exchange_weak(first, &own));
  return own;
}

}  // namespace gpumat::intercept
