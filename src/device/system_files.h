#pragma once

// Files, as the operating system has them. Its failures are std::system_error.

#include <string>
#include <utility>
#include <vector>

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

// The numbers of a volume and of a file on it. No two files that exist at once have the same.
using FileId = std::pair<std::uint64_t, std::uint64_t>;

// Refuses a folder, a device or a pipe.
FileStamp stamp_of(const std::string& path);

// Whoever has the old file open keeps it. Except on Windows, this is one step.
void replace_file(const std::string& by, const std::string& path);

// The paths of the files that this process has mapped to share, each once. That of a removed file
// ends in " (deleted)". Only Linux tells.
std::vector<std::string> mapped_files();

// Threads may share one, and it outlives its path. It is never mapped, since a mapped file that is
// cut short kills the process.
class File {
 public:
  enum class Mode : std::uint8_t { read, create };

  File(const std::string& path, Mode mode);
  ~File();
  File(const File&) = delete;
  File& operator=(const File&) = delete;

  FileId id() const;
  FileStamp stamp() const;

  // A text that no copy of the file has, and that changes even if its time is set back.
  std::string incarnation() const;

  // For a file that stays open: leaves the first descriptors to the rest of the process. False if
  // there is no other to be had.
  bool step_aside();

  // Has the next write through any memory map change the stamp. False where that cannot be done.
  bool stamp_mapped_writes() const;

  // Takes the permissions of the file at `path`, if there is one, and its owners if that is
  // allowed.
  void take_access_of(const std::string& path) const;

  // False if the file ends too soon.
  bool read(Index at, char* to, Index bytes) const;
  void write(Index at, const char* from, Index bytes) const;

  // Some file systems report a full disk only now.
  void flush_to_disk() const;

 private:
  int descriptor_;
};

}  // namespace gpumat::system
