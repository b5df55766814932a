#pragma once

// Files, as the operating system has them. Its failures are std::system_error.

#include <string>

#include "core/layout.h"

namespace gpumat::system {

// What tells one state of a file from another.
struct FileStamp {
  Index bytes = 0;
  Index seconds = 0, nanoseconds = 0;  // of its last change

  bool operator==(const FileStamp& other) const {
    return bytes == other.bytes && seconds == other.seconds && nanoseconds == other.nanoseconds;
  }
};

// Refuses a folder, a device or a pipe.
FileStamp stamp_of(const std::string& path);

// In one step, so that `path` is always one file or the other.
void replace_file(const std::string& by, const std::string& path);

// Threads may share one. It is never mapped, since a mapped file that is cut short kills the
// process.
class File {
 public:
  enum class Mode : std::uint8_t { read, create };

  File(const std::string& path, Mode mode);
  ~File();
  File(const File&) = delete;
  File& operator=(const File&) = delete;

  // False if the file ends too soon.
  bool read(Index at, char* to, Index bytes) const;
  void write(Index at, const char* from, Index bytes) const;

  // Some file systems report a full disk only now.
  void flush_to_disk() const;

 private:
  int descriptor_;
};

}  // namespace gpumat::system
