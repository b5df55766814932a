#include "file/open_file.h"

#include <chrono>
#include <map>
#include <system_error>
#include <thread>

#include "core/error.h"
#include "core/fingerprint.h"

namespace gpumat {
namespace {

using system::File;

// R's collector cannot see that garbage holds descriptors, and the disk space of removed files. So
// it is run once this much has been opened, and no file counts as less than the second.
constexpr Index kBytesPerCollection = Index{1} << 30;
constexpr Index kLeastFileBytes = kBytesPerCollection / 128;

// Files are stamped by a clock that may be behind: up to 10 ms on Linux, and 16 on Windows.
constexpr std::chrono::milliseconds kStampTick{17};

// Part of the stored form.
constexpr Index kDigestBlockBytes = Index{16} << 20;

template <class Body>
auto reading_file(const std::string& path, const Body& body) {
  try {
    return body();
  } catch (const std::system_error& error) {
    throw FileError(text("Cannot read \"", path, "\": ", error.code().message(), "."));
  }
}

// Opening a pipe would wait for a writer.
std::unique_ptr<File> regular_file(const std::string& path) {
  system::stamp_of(path);
  return std::make_unique<File>(path, File::Mode::read);
}

// A file has one descriptor, however often it is opened.
class Descriptors {
 public:
  std::shared_ptr<const File> open(const std::string& path) {
    std::shared_ptr<File> file = regular_file(path);
    if (const auto known = files_.find(file->id()); known != files_.end()) {
      if (auto shared = known->second.lock()) return shared;
    }
    bytes_opened_ += std::max(file->stamp().bytes, kLeastFileBytes);
    if (bytes_opened_ >= kBytesPerCollection) collect();
    if (!file->step_aside()) {
      collect();
      if (!file->step_aside()) refuse_another();
    }
    files_[file->id()] = file;
    return file;
  }

 private:
  void collect() {
    collect_garbage(Collection::full);
    bytes_opened_ = 0;
    for (auto entry = files_.begin(); entry != files_.end();) {
      entry = entry->second.expired() ? files_.erase(entry) : std::next(entry);
    }
  }

  [[noreturn]] void refuse_another() const {
    throw FileError(text("Objects hold ", files_.size(),
                         " files open, and the system allows no more. Remove some, keep only "
                         "deepcopy() of them, or raise `ulimit -n`."));
  }

  std::map<system::FileId, std::weak_ptr<const File>> files_;
  Index bytes_opened_ = 0;
};

// A write in the same tick as the last one would leave the stamp as it is.
void outwait(const system::FileStamp& stamp) {
  using namespace std::chrono;
  const auto age = system_clock::now().time_since_epoch() - seconds(stamp.seconds) -
                   nanoseconds(stamp.nanoseconds);
  if (abs(age) < kStampTick) std::this_thread::sleep_for(kStampTick - age);
}

}  // namespace

OpenFile::OpenFile(std::string path, const std::string& scratch) : path_(std::move(path)) {
  static Descriptors descriptors;
  reading_file(path_, [&] {
    file_ = descriptors.open(scratch);
    stamp_ = file_->stamp();
  });
  outwait(stamp_);
}

Bytes::Reader OpenFile::reader() const {
  return [self = *this](Index at, char* to, Index count) { self.read(at, to, count); };
}

void OpenFile::check() const {
  const system::FileStamp now = reading_file(path_, [&] { return file_->stamp(); });
  if (now.bytes < stamp_.bytes) {
    refuse(text("was cut short from ", stamp_.bytes, " to ", now.bytes, " bytes"));
  }
  if (!(now == stamp_)) refuse("has changed");
}

std::string OpenFile::incarnation() const {
  return reading_file(path_, [&] { return file_->incarnation(); });
}

bool OpenFile::is_at_its_path() const {
  try {
    return regular_file(path_)->id() == file_->id();
  } catch (const std::system_error&) {
    return false;
  }
}

const std::string& OpenFile::digest() const {
  if (digest_) return *digest_;
  std::vector<char> block(std::min(kDigestBlockBytes, stamp_.bytes));
  std::vector<std::uint64_t> prints;
  Progress progress("checking the file", ceil_div(stamp_.bytes, kDigestBlockBytes));
  for (Index at = 0; at < stamp_.bytes; at += kDigestBlockBytes) {
    const Index count = std::min(kDigestBlockBytes, stamp_.bytes - at);
    read(at, block.data(), count);
    prints.push_back(fingerprint(block.data(), count));
    progress.step();
  }
  check();
  const auto bytes = static_cast<Index>(prints.size() * sizeof(std::uint64_t));
  return digest_.emplace(text(std::hex, fingerprint(prints.data(), bytes)));
}

void OpenFile::read(Index at, char* to, Index count) const {
  if (reading_file(path_, [&] { return file_->read(at, to, count); })) return;
  check();
  refuse("was cut short");
}

void OpenFile::refuse(std::string_view cause) const {
  throw FileError(text("\"", path_, "\" ", cause, " since it was opened. Open it again."));
}

system::FileStamp current_stamp(const std::string& path) {
  return reading_file(path, [&] { return system::stamp_of(path); });
}

bool watch_mapped_writes(const std::string& path) {
  return reading_file(path, [&] { return regular_file(path)->stamp_mapped_writes(); });
}

}  // namespace gpumat
