#pragma once

#include <optional>
#include <string>

#include "device/system_files.h"
#include "file/bytes.h"

namespace gpumat {

// A file as it was when it was opened, whatever has become of its path. All failures are FileError.
class OpenFile final : public Bytes {
 public:
  // `scratch` is where the file is until it takes that path.
  explicit OpenFile(const std::string& path) : OpenFile(path, path) {}
  OpenFile(std::string path, const std::string& scratch);

  Reader reader() const override;
  void check() const override;

  const std::string& path() const { return path_; }
  const system::FileStamp& stamp() const { return stamp_; }
  std::string incarnation() const;

  bool is_at_its_path() const;

  // Of all its bytes, which are read for it the first time. Saved objects hold it.
  const std::string& digest() const;

  // Spares that reading.
  void know_digest(std::string digest) { digest_ = std::move(digest); }

 private:
  void read(Index at, char* to, Index count) const;
  [[noreturn]] void refuse(std::string_view cause) const;

  std::string path_;
  std::shared_ptr<const system::File> file_;
  system::FileStamp stamp_;
  mutable std::optional<std::string> digest_;
};

// The file as it is now.
system::FileStamp current_stamp(const std::string& path);

// Whether check() will from now on notice writes through a memory map of that file.
bool watch_mapped_writes(const std::string& path);

}  // namespace gpumat
