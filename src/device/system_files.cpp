#include "device/system_files.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstdio>
#include <system_error>

#ifdef _WIN32
#include <io.h>
#include <windows.h>

#include <mutex>
#else
#include <unistd.h>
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

using Status = struct _stat64;
constexpr auto status_of = _stat64;
constexpr auto fsync = _commit;
constexpr int kOpenFlags = O_BINARY | O_NOINHERIT;

Index nanoseconds_of(const Status& /*status*/) { return 0; }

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
constexpr int kOpenFlags = O_CLOEXEC;

int status_of(const char* path, Status* status) { return stat(path, status); }

#ifdef __APPLE__
Index nanoseconds_of(const Status& status) { return status.st_mtimespec.tv_nsec; }
#else
Index nanoseconds_of(const Status& status) { return status.st_mtim.tv_nsec; }
#endif

#endif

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
  return {status.st_size, status.st_mtime, nanoseconds_of(status)};
}

void replace_file(const std::string& by, const std::string& path) {
#ifdef _WIN32
  if (MoveFileExA(by.c_str(), path.c_str(), MOVEFILE_REPLACE_EXISTING) == 0) {
    throw std::system_error(static_cast<int>(GetLastError()), std::system_category());
  }
#else
  Status old{};
  if (stat(path.c_str(), &old) == 0) checked(chmod(by.c_str(), old.st_mode));
  checked(std::rename(by.c_str(), path.c_str()));
#endif
}

File::File(const std::string& path, Mode mode)
    : descriptor_(checked(open(
          path.c_str(), kOpenFlags | (mode == Mode::read ? O_RDONLY : O_WRONLY | O_CREAT | O_EXCL),
          0666))) {}

File::~File() { close(descriptor_); }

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
