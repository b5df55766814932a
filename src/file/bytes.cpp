#include "file/bytes.h"

#include <system_error>

#include "core/error.h"

namespace gpumat {
namespace {

template <class Body>
auto reading_file(const std::string& path, const Body& body) {
  try {
    return body();
  } catch (const std::system_error& error) {
    throw FileError(text("Cannot read \"", path, "\": ", error.code().message(), "."));
  }
}

class FileBytes final : public Bytes, public std::enable_shared_from_this<FileBytes> {
 public:
  FileBytes(std::string path, const system::FileStamp& stamp)
      : path_(std::move(path)), stamp_(stamp) {}

  Reader reader() const override {
    const auto file = reading_file(
        path_, [&] { return std::make_shared<system::File>(path_, system::File::Mode::read); });
    return [file, self = shared_from_this()](Index at, char* to, Index count) {
      if (reading_file(self->path_, [&] { return file->read(at, to, count); })) return;
      self->check();
      self->refuse("was cut short");
    };
  }

  void check() const override {
    const system::FileStamp now = current_stamp(path_);
    if (now.bytes < stamp_.bytes) {
      refuse(text("was cut short from ", stamp_.bytes, " to ", now.bytes, " bytes"));
    }
    if (!(now == stamp_)) refuse("has changed");
  }

 private:
  [[noreturn]] void refuse(std::string_view cause) const {
    throw FileError(text("\"", path_, "\" ", cause, " since it was opened. Open it again."));
  }

  std::string path_;
  system::FileStamp stamp_;
};

class MemoryBytes final : public Bytes {
 public:
  explicit MemoryBytes(std::shared_ptr<HostMemory> memory) : memory_(std::move(memory)) {}

  Reader reader() const override {
    const auto* from = static_cast<const char*>(memory_->data());
    return [from, alive = memory_](Index at, char* to, Index count) {
      std::copy_n(from + at, count, to);
    };
  }

 private:
  std::shared_ptr<HostMemory> memory_;
};

}  // namespace

system::FileStamp current_stamp(const std::string& path) {
  return reading_file(path, [&] { return system::stamp_of(path); });
}

std::shared_ptr<Bytes> bytes_of_file(std::string path, const system::FileStamp& stamp) {
  return std::make_shared<FileBytes>(std::move(path), stamp);
}

std::shared_ptr<Bytes> bytes_in_memory(std::shared_ptr<HostMemory> memory) {
  return std::make_shared<MemoryBytes>(std::move(memory));
}

}  // namespace gpumat
