#pragma once

// Everything that depends on the operating system.

#include <cstdint>
#include <string_view>

#include "core/layout.h"

namespace gpumat::system {

enum class Library : std::uint8_t { opencl_loader, nvidia_opencl, nvidia_management };

// Null if it is not installed. Libraries stay open until the process ends.
void* open_library(Library library);
void* find_symbol(void* library, const char* name);

template <class Function>
Function* find_function(void* library, const char* name) {
  return library == nullptr ? nullptr : reinterpret_cast<Function*>(find_symbol(library, name));
}

// The host's memory, or its control group's limit if that is less.
Index memory_allowed();

// Asks for large pages, which halve the cost of first touching a big fresh vector.
void advise_large_pages(void* data, Index bytes);

// What to install to get an OpenCL device.
std::string_view driver_advice();

}  // namespace gpumat::system
