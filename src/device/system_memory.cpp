#include <algorithm>
#include <fstream>
#include <limits>
#include <optional>
#include <sstream>

#include "device/system.h"

#ifdef _WIN32
#include <windows.h>
#elif defined(__APPLE__)
#include <sys/sysctl.h>
#else
#include <unistd.h>
#endif

namespace gpumat::system {
namespace {

std::string root;

}  // namespace

void set_root(std::string folder) { root = std::move(folder); }

#ifdef _WIN32

HostRoom host_room() {
  MEMORYSTATUSEX status{};
  status.dwLength = sizeof status;
  GlobalMemoryStatusEx(&status);
  return {static_cast<Index>(status.ullTotalPhys), static_cast<Index>(status.ullAvailPhys)};
}

#elif defined(__APPLE__)

HostRoom host_room() {
  const auto ask = [](const char* name, auto answer) {
    std::size_t size = sizeof answer;
    sysctlbyname(name, &answer, &size, nullptr, 0);
    return answer;
  };
  const Index total = ask("hw.memsize", Index{0});
  const int percent_free = ask("kern.memorystatus_level", 100);
  return {total, total / 100 * percent_free};
}

#else

namespace {

// The names that each version of Linux's control groups uses.
struct GroupFiles {
  const char *folder, *limit, *throttle, *usage, *active_cache, *inactive_cache;
};
constexpr GroupFiles kVersion1{"/sys/fs/cgroup/memory",  "/memory.limit_in_bytes",
                               "/memory.limit_in_bytes", "/memory.usage_in_bytes",
                               "total_active_file",      "total_inactive_file"};
constexpr GroupFiles kVersion2{"/sys/fs/cgroup",  "/memory.max", "/memory.high",
                               "/memory.current", "active_file", "inactive_file"};

// The number after `key` at the start of a line, or without a key the one that the file holds.
std::optional<Index> number_in(const std::string& path, std::string_view key = "") {
  std::ifstream file(root + path);
  for (std::string line; std::getline(file, line);) {
    Index number = 0;
    if (line.rfind(key, 0) == 0 && std::istringstream(line.substr(key.size())) >> number) {
      return number;
    }
  }
  return std::nullopt;
}

// A group is bound by its own limits and by those above it. The file cache counts as room, because
// the kernel drops it before it kills.
void narrow(HostRoom& room, const GroupFiles& files, std::string group) {
  for (;; group.erase(group.rfind('/'))) {
    const std::string folder = files.folder + group;
    const auto bound = [&](const char* file) {
      return number_in(folder + file).value_or(std::numeric_limits<Index>::max());
    };
    const Index limit = std::min(bound(files.limit), bound(files.throttle));
    if (limit < std::numeric_limits<Index>::max() / 2) {
      const std::string details = folder + "/memory.stat";
      const Index held = number_in(folder + files.usage).value_or(0) -
                         number_in(details, files.active_cache).value_or(0) -
                         number_in(details, files.inactive_cache).value_or(0);
      room.total = std::min(room.total, limit);
      room.available = std::clamp<Index>(limit - held, 0, room.available);
    }
    if (group.find('/') == std::string::npos) return;
  }
}

// As set by ulimit. `usage` is in KiB.
void narrow_to_process(HostRoom& room, std::string_view name, std::string_view usage) {
  if (const std::optional<Index> limit = number_in("/proc/self/limits", name)) {
    const Index held = 1024 * number_in("/proc/self/status", usage).value_or(0);
    room.total = std::min(room.total, *limit);
    room.available = std::clamp<Index>(*limit - held, 0, room.available);
  }
}

}  // namespace

HostRoom host_room() {
  const Index total = Index{sysconf(_SC_PHYS_PAGES)} * sysconf(_SC_PAGESIZE);
  HostRoom room{total, 1024 * number_in("/proc/meminfo", "MemAvailable:").value_or(total / 1024)};
  narrow_to_process(room, "Max address space", "VmSize:");
  narrow_to_process(room, "Max data size", "VmData:");
  std::ifstream groups(root + "/proc/self/cgroup");
  // Each line is "id:controllers:path". Version 2 names no controllers.
  for (std::string line; std::getline(groups, line);) {
    const std::string group = line.substr(line.rfind(':') + 1);
    if (line.find("::") != std::string::npos) narrow(room, kVersion2, group);
    if (line.find(":memory:") != std::string::npos) narrow(room, kVersion1, group);
  }
  return room;
}

#endif

}  // namespace gpumat::system
