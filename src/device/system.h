#pragma once

// Everything that depends on the operating system.

#include <cstdint>
#include <string>
#include <string_view>

#include "core/layout.h"

namespace gpumat::system {

enum class Library : std::uint8_t { opencl_loader, nvidia_opencl, nvidia_management, clblast };

// Empty if this system has no such library.
std::string_view file_of(Library library);

// Null if it is not installed. Libraries stay open until the process ends.
void* open_library(Library library);
void* find_symbol(void* library, const char* name);

template <class Function>
Function* find_function(void* library, const char* name) {
  return library == nullptr ? nullptr : reinterpret_cast<Function*>(find_symbol(library, name));
}

// Within the limits of the process and of its control groups.
struct HostRoom {
  Index total;
  Index available;  // without swapping
};
HostRoom host_room();

// Tests give a folder to read in place of the root that holds /proc and /sys.
void set_root(std::string folder);

// Has `handler` run in each child that this process forks.
void on_fork(void (*handler)());

// Keeps this library's code in memory, for the finalizers of objects that outlive the package.
void keep_loaded();

// Asks for large pages, which halve the cost of first touching a big fresh vector.
void advise_large_pages(void* data, Index bytes);

// Stops this process's TCP connections to or from `port` holding back the ends of messages, and
// tells how many did so. Windows cannot list its sockets.
int send_without_delay(int port);

}  // namespace gpumat::system
