#include "device/system_files.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstdio>
#include <fstream>
#include <set>
#include <system_error>

#include "core/error.h"

#ifdef _WIN32
#include <io.h>
#include <windows.h>

#include <memory>
#include <mutex>
#else
#include <sys/resource.h>
#include <unistd.h>

#include <climits>
#endif

#ifdef __linux__
#include <sys/vfs.h>
#endif

namespace gpumat::system {
namespace {

template <class Result>
Result checked(Result result) {
  if (result < 0) throw std::system_error(errno, std::generic_category());
  return result;
}

// No system moves more in one call.
constexpr Index kMostBytesAtOnce = Index{1} << 30;

#ifdef _WIN32

constexpr auto fsync = _commit;

[[noreturn]] void throw_last_error() {
  throw std::system_error(static_cast<int>(GetLastError()), std::system_category());
}

// open() would forbid others to remove or rename the file.
HANDLE open_handle(const char* path, DWORD access, DWORD disposition) {
  HANDLE file = CreateFileA(path, access | FILE_READ_ATTRIBUTES,
                            FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, nullptr,
                            disposition, FILE_ATTRIBUTE_NORMAL, nullptr);
  if (file == INVALID_HANDLE_VALUE) throw_last_error();
  return file;
}

int open_file(const std::string& path, bool creates) {
  HANDLE file = creates ? open_handle(path.c_str(), GENERIC_READ | GENERIC_WRITE, CREATE_NEW)
                        : open_handle(path.c_str(), GENERIC_READ, OPEN_EXISTING);
  const int descriptor = _open_osfhandle(reinterpret_cast<std::intptr_t>(file), O_NOINHERIT);
  if (descriptor < 0) CloseHandle(file);
  return descriptor;
}

HANDLE handle_of(int descriptor) { return reinterpret_cast<HANDLE>(_get_osfhandle(descriptor)); }

// The C library's own has whole seconds, and would miss a quick change.
struct Status : ::_stat64 {
  FILE_BASIC_INFO times;
};

void read_times(HANDLE file, Status* status) {
  if (GetFileInformationByHandleEx(file, FileBasicInfo, &status->times, sizeof status->times) ==
      0) {
    throw_last_error();
  }
}

int fstat(int descriptor, Status* status) {
  read_times(handle_of(descriptor), status);
  return _fstat64(descriptor, status);
}

int status_of(const char* path, Status* status) {
  const int result = _stat64(path, status);
  if (result < 0 || !S_ISREG(status->st_mode)) return result;
  const std::unique_ptr<void, decltype(&CloseHandle)> file(open_handle(path, 0, OPEN_EXISTING),
                                                           CloseHandle);
  read_times(file.get(), status);
  return 0;
}

// Windows counts steps of 100 ns from 1601.
timespec since_1970(LARGE_INTEGER time) {
  constexpr Index kStepsPerSecond = 10'000'000, kSecondsBefore1970 = 11'644'473'600;
  return {time.QuadPart / kStepsPerSecond - kSecondsBefore1970,
          static_cast<long>(time.QuadPart % kStepsPerSecond * 100)};
}

timespec written_at(const Status& status) { return since_1970(status.times.LastWriteTime); }
timespec altered_at(const Status& status) { return since_1970(status.times.ChangeTime); }

std::mutex seeking;

Index pread(int descriptor, char* to, Index bytes, Index at) {
  const std::lock_guard lock(seeking);
  checked(_lseeki64(descriptor, at, SEEK_SET));
  return _read(descriptor, to, static_cast<unsigned>(bytes));
}

Index pwrite(int descriptor, const char* from, Index bytes, Index at) {
  const std::lock_guard lock(seeking);
  checked(_lseeki64(descriptor, at, SEEK_SET));
  return _write(descriptor, from, static_cast<unsigned>(bytes));
}

#else

using Status = struct stat;

// R waits on its connections with select(), which takes only low descriptors.
constexpr rlim_t kDescriptorsLeftToOthers = 256;

int status_of(const char* path, Status* status) { return stat(path, status); }

#ifdef __APPLE__
constexpr rlim_t kMostDescriptors = OPEN_MAX;
timespec written_at(const Status& status) { return status.st_mtimespec; }
timespec altered_at(const Status& status) { return status.st_ctimespec; }
#else
constexpr rlim_t kMostDescriptors = RLIM_INFINITY;
timespec written_at(const Status& status) { return status.st_mtim; }
timespec altered_at(const Status& status) { return status.st_ctim; }
#endif

int open_file(const std::string& path, bool creates) {
  return open(path.c_str(), O_CLOEXEC | (creates ? O_WRONLY | O_CREAT | O_EXCL : O_RDONLY), 0666);
}

#endif

Status status_of_open(int descriptor) {
  Status status{};
  checked(fstat(descriptor, &status));
  return status;
}

FileStamp stamp_in(const Status& status) {
  return {status.st_size, written_at(status).tv_sec, written_at(status).tv_nsec};
}

// Calls `move(done, count)` until all of the bytes have moved, or it moves none.
template <class Move>
bool move_all(Index bytes, const Move& move) {
  for (Index done = 0; done < bytes;) {
    const Index moved = move(done, std::min(bytes - done, kMostBytesAtOnce));
    if (moved == 0) return false;
    if (moved > 0 || errno != EINTR) done += checked(moved);
  }
  return true;
}

}  // namespace

FileStamp stamp_of(const std::string& path) {
  Status status{};
  checked(status_of(path.c_str(), &status));
  if (!S_ISREG(status.st_mode)) {
    throw std::system_error(S_ISDIR(status.st_mode) ? EISDIR : ENOTSUP, std::generic_category());
  }
  return stamp_in(status);
}

std::vector<std::string> mapped_files() {
  std::set<std::string> paths;
  std::ifstream maps("/proc/self/maps");
  std::string addresses, access, rest;
  while (maps >> addresses >> access && std::getline(maps, rest)) {
    const std::size_t start = rest.find('/');
    if (access.back() == 's' && start != std::string::npos) paths.insert(rest.substr(start));
  }
  return {paths.begin(), paths.end()};
}

#ifdef _WIN32

// A file that is open cannot be replaced, but it can be renamed and removed.
void replace_file(const std::string& by, const std::string& path) {
  if (MoveFileExA(by.c_str(), path.c_str(), MOVEFILE_REPLACE_EXISTING) != 0) return;
  const std::string aside = by + "-old";
  if (MoveFileA(path.c_str(), aside.c_str()) == 0) throw_last_error();
  if (MoveFileA(by.c_str(), path.c_str()) == 0) {
    const DWORD cause = GetLastError();
    MoveFileA(aside.c_str(), path.c_str());
    SetLastError(cause);
    throw_last_error();
  }
  DeleteFileA(aside.c_str());
}

FileId File::id() const {
  BY_HANDLE_FILE_INFORMATION about{};
  if (GetFileInformationByHandle(handle_of(descriptor_), &about) == 0) throw_last_error();
  return {about.dwVolumeSerialNumber,
          std::uint64_t{about.nFileIndexHigh} << 32 | about.nFileIndexLow};
}

// Sockets need no descriptors.
bool File::step_aside() { return true; }

// Permissions come from the folder.
void File::take_access_of(const std::string& /*path*/) const {}

#else

void replace_file(const std::string& by, const std::string& path) {
  checked(std::rename(by.c_str(), path.c_str()));
}

FileId File::id() const {
  const Status status = status_of_open(descriptor_);
  return {status.st_dev, status.st_ino};
}

bool File::step_aside() {
  rlimit limit{};
  checked(getrlimit(RLIMIT_NOFILE, &limit));
  const auto least = static_cast<int>(std::min(kDescriptorsLeftToOthers, limit.rlim_cur / 2));
  if (const int higher = fcntl(descriptor_, F_DUPFD_CLOEXEC, least); higher >= 0) {
    close(std::exchange(descriptor_, higher));
    return true;
  }
  const rlimit raised{std::min(limit.rlim_max, kMostDescriptors), limit.rlim_max};
  return raised.rlim_cur > limit.rlim_cur && setrlimit(RLIMIT_NOFILE, &raised) == 0 && step_aside();
}

void File::take_access_of(const std::string& path) const {
  Status old{};
  if (stat(path.c_str(), &old) != 0) return;
  const bool has_its_group = fchown(descriptor_, old.st_uid, old.st_gid) == 0 ||
                             fchown(descriptor_, static_cast<uid_t>(-1), old.st_gid) == 0;
  // Another group gets only what everyone had.
  const mode_t withheld = has_its_group ? 0 : S_IRWXG & ~(old.st_mode << 3);
  checked(fchmod(descriptor_, old.st_mode & ~withheld));
}

#endif

File::File(const std::string& path, Mode mode)
    : descriptor_(checked(open_file(path, mode == Mode::create))) {}

File::~File() { close(descriptor_); }

FileStamp File::stamp() const { return stamp_in(status_of_open(descriptor_)); }

std::string File::incarnation() const {
  const timespec time = altered_at(status_of_open(descriptor_));
  return text(id().second, "-", time.tv_sec, "-", time.tv_nsec);
}

// These file systems stamp a file when a clean page is first written to, and flushing cleans all.
bool File::stamp_mapped_writes() const {
#ifdef __linux__
  constexpr std::uint32_t kExt4 = 0xef53, kXfs = 0x58465342, kBtrfs = 0x9123683e;
  struct statfs volume {};
  checked(fstatfs(descriptor_, &volume));
  const auto kind = static_cast<std::uint32_t>(volume.f_type);
  return (kind == kExt4 || kind == kXfs || kind == kBtrfs) && fdatasync(descriptor_) == 0;
#else
  return false;
#endif
}

bool File::read(Index at, char* to, Index bytes) const {
  return move_all(bytes, [&](Index done, Index count) {
    return pread(descriptor_, to + done, count, at + done);
  });
}

void File::write(Index at, const char* from, Index bytes) const {
  const auto move = [&](Index done, Index count) {
    return pwrite(descriptor_, from + done, count, at + done);
  };
  if (!move_all(bytes, move)) throw std::system_error(ENOSPC, std::generic_category());
}

void File::flush_to_disk() const { checked(fsync(descriptor_)); }

}  // namespace gpumat::system
