#include "device/system_process.h"

#ifndef _WIN32
#include <fcntl.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdint>
#include <filesystem>

extern char** environ;  // NOLINT(readability-redundant-declaration): macOS has no other
#endif
#ifdef __linux__
#include <sys/prctl.h>
#endif

namespace gpumat::system {

#ifdef _WIN32

Command::Command(std::string program) : program(std::move(program)) {}
Channel Channel::to_parent() { return Channel(-1); }
bool Channel::send(const Message& /*message*/) const { return false; }
std::optional<Message> Channel::receive() const { return {}; }
std::unique_ptr<Child> Child::start(Command /*command*/) { return nullptr; }
Child::~Child() = default;

#else

namespace {

// So that R's own work comes first where cores are few.
constexpr int kNiceness = 5;

// Repeats send() or recv() until all of the bytes have moved.
template <class Move, class Byte>
bool move_all(Move move, int descriptor, Byte* bytes, std::size_t count, int flags) {
  while (count > 0) {
    const ssize_t moved = move(descriptor, bytes, count, flags);
    if (moved < 0 && errno == EINTR) continue;
    if (moved <= 0) return false;
    bytes += moved;
    count -= moved;
  }
  return true;
}

void close_inherited_files() {
  std::vector<int> descriptors;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator("/dev/fd", ignored)) {
    descriptors.push_back(std::stoi(entry.path().filename()));
  }
  for (const int descriptor : descriptors) {
    if (descriptor > STDERR_FILENO) close(descriptor);
  }
}

}  // namespace

Command::Command(std::string program) : program(std::move(program)) {
  for (char** variable = environ; *variable != nullptr; variable++)
    variables.emplace_back(*variable);
}

Channel Channel::to_parent() {
#ifdef __linux__
  prctl(PR_SET_PDEATHSIG, SIGKILL);
#endif
  setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + kNiceness);
  close_inherited_files();
  return Channel(STDIN_FILENO);
}

// The number of parts, and then each after its length.
bool Channel::send(const Message& message) const {
  std::string bytes;
  const auto put = [&](std::uint64_t count) {
    bytes.append(reinterpret_cast<const char*>(&count), sizeof count);
  };
  put(message.size());
  for (const std::string& part : message) {
    put(part.size());
    bytes += part;
  }
  return move_all(::send, descriptor_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
}

std::optional<Message> Channel::receive() const {
  std::uint64_t count = 0;
  const auto take = [&](void* to, std::size_t bytes) {
    return move_all(::recv, descriptor_, static_cast<char*>(to), bytes, 0);
  };
  if (!take(&count, sizeof count)) return {};
  Message message(count);
  for (std::string& part : message) {
    if (!take(&count, sizeof count)) return {};
    part.resize(count);
    if (!take(part.data(), count)) return {};
  }
  return message;
}

std::unique_ptr<Child> Child::start(Command command) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) != 0) return nullptr;
  for (const int end : ends) fcntl(end, F_SETFD, FD_CLOEXEC);
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, ends[1], STDIN_FILENO);
  for (const int output : {STDOUT_FILENO, STDERR_FILENO}) {
    posix_spawn_file_actions_addopen(&files, output, "/dev/null", O_WRONLY, 0);
  }
  posix_spawnattr_t settings;
  posix_spawnattr_init(&settings);
  posix_spawnattr_setflags(&settings, POSIX_SPAWN_SETPGROUP);
  const std::array<char*, 2> arguments{command.program.data(), nullptr};
  std::vector<char*> variables(command.variables.size() + 1);
  for (std::size_t i = 0; i < command.variables.size(); i++)
    variables[i] = command.variables[i].data();
  pid_t id = 0;
  const int failure =
      posix_spawn(&id, arguments[0], &files, &settings, arguments.data(), variables.data());
  posix_spawnattr_destroy(&settings);
  posix_spawn_file_actions_destroy(&files);
  close(ends[1]);
  if (failure == 0) return std::make_unique<Child>(ends[0], id);
  close(ends[0]);
  return nullptr;
}

Child::~Child() {
  // If the host program has reaped it, its number may be another's by now.
  if (waitpid(id_, nullptr, WNOHANG) == 0) {
    kill(id_, SIGKILL);
    while (waitpid(id_, nullptr, 0) < 0 && errno == EINTR) continue;
  }
  close(descriptor_);
}

#endif

}  // namespace gpumat::system
