#include "device/build_record.h"

#include <fstream>

#include "core/fingerprint.h"

namespace gpumat {
namespace {

// More than a driver's cache holds.
constexpr std::size_t kMostMarks = 1 << 14;

}  // namespace

BuildRecord::BuildRecord(std::filesystem::path path) : path_(std::move(path)) {
  std::ifstream file(path_, std::ios::binary);
  std::size_t count = 0;
  for (Mark mark = 0; file.read(reinterpret_cast<char*>(&mark), sizeof mark); marks_.insert(mark)) {
    if (++count > kMostMarks) break;
  }
  const bool is_torn = file.eof() && file.gcount() > 0;
  file.close();
  if (is_torn || count > kMostMarks) clear();
}

BuildRecord::Mark BuildRecord::mark_of(const DeviceInfo& device, const ProgramText& program) {
  const std::string all = device.name + device.driver + program.options + program.source;
  return fingerprint(all.data(), static_cast<Index>(all.size()));
}

bool BuildRecord::has(Mark mark) {
  const std::lock_guard lock(mutex_);
  return marks_.count(mark) > 0;
}

void BuildRecord::add(Mark mark) {
  const std::lock_guard lock(mutex_);
  if (path_.empty() || !marks_.insert(mark).second) return;
  std::error_code ignored;
  std::filesystem::create_directories(path_.parent_path(), ignored);
  std::ofstream(path_, std::ios::binary | std::ios::app)
      .write(reinterpret_cast<const char*>(&mark), sizeof mark);
}

void BuildRecord::clear() {
  const std::lock_guard lock(mutex_);
  marks_.clear();
  std::error_code ignored;
  std::filesystem::remove(path_, ignored);
}

}  // namespace gpumat
