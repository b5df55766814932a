#pragma once

#include <cstdint>
#include <filesystem>
#include <mutex>
#include <unordered_set>

#include "device/compiler.h"

namespace gpumat {

// The programs that have been built on this machine, and that the driver's cache should therefore
// have. No driver can be asked. The file is only a hint, so failing to read or write it is no
// error. It is a list of 8-byte fingerprints, to which any number of processes append.
class BuildRecord {
 public:
  using Mark = std::uint64_t;

  // With an empty path, nothing is kept.
  explicit BuildRecord(std::filesystem::path path);

  static Mark mark_of(const DeviceInfo& device, const ProgramText& program);

  // Any thread may call these.
  bool has(Mark mark);
  void add(Mark mark);
  void clear();

 private:
  const std::filesystem::path path_;
  std::mutex mutex_;
  std::unordered_set<Mark> marks_;
};

}  // namespace gpumat
