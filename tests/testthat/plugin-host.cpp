// Loads R's LAPACK locally, and then long-integer-lapack.cpp's library in either scope.

#include <dlfcn.h>

#include <cstdio>
#include <string_view>

int main(int /*count*/, char** arguments) {
  dlopen(arguments[1], RTLD_NOW | RTLD_LOCAL);
  const int scope = std::string_view(arguments[3]) == "global" ? RTLD_GLOBAL : RTLD_LOCAL;
  void* plugin = dlopen(arguments[2], RTLD_NOW | scope);
  double cell = 4;
  double status = 0;
  reinterpret_cast<void (*)(double*, double*)>(dlsym(plugin, "factor_one"))(&cell, &status);
  std::printf("%g %g\n", cell, status);
}
