#include "device/system_process.h"

#include <algorithm>
#include <array>
#include <cstdint>

#ifdef _WIN32
#include <windows.h>

#include <cstdlib>

#include "core/error.h"
#else
#include <fcntl.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <filesystem>

extern char** environ;  // NOLINT(readability-redundant-declaration): macOS has no other
#endif
#ifdef __linux__
#include <sys/prctl.h>
#endif

namespace gpumat::system {

#ifdef _WIN32

namespace {

// Each gives how many bytes it has moved, which is 0 once the other end has gone.
std::size_t send_some(Handle pipe, const char* bytes, std::size_t count) {
  DWORD moved = 0;
  return WriteFile(pipe, bytes, static_cast<DWORD>(count), &moved, nullptr) != 0 ? moved : 0;
}

std::size_t receive_some(Handle pipe, char* bytes, std::size_t count) {
  DWORD moved = 0;
  return ReadFile(pipe, bytes, static_cast<DWORD>(count), &moved, nullptr) != 0 ? moved : 0;
}

using OwnedHandle = std::unique_ptr<void, decltype(&CloseHandle)>;

struct Pipe {
  OwnedHandle reading{nullptr, CloseHandle}, writing{nullptr, CloseHandle};

  Pipe() {
    Handle from = nullptr, to = nullptr;
    if (CreatePipe(&from, &to, nullptr, 0) == 0) return;
    reading.reset(from);
    writing.reset(to);
  }
};

// The child gets only these handles, and their numbers as its arguments. They are not its standard
// streams, to which a driver may print. Null if it cannot be started.
Handle start_process(const std::string& program, std::array<Handle, 2> handles) {
  std::string line = text('"', program, '"');
  for (Handle handle : handles) {
    if (SetHandleInformation(handle, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT) == 0) return nullptr;
    line += text(' ', reinterpret_cast<std::uintptr_t>(handle));
  }
  SIZE_T bytes = 0;
  InitializeProcThreadAttributeList(nullptr, 1, 0, &bytes);
  std::vector<char> attributes(bytes);
  STARTUPINFOEXA settings{};
  settings.StartupInfo.cb = sizeof settings;
  settings.lpAttributeList = reinterpret_cast<LPPROC_THREAD_ATTRIBUTE_LIST>(attributes.data());
  if (InitializeProcThreadAttributeList(settings.lpAttributeList, 1, 0, &bytes) == 0)
    return nullptr;
  constexpr DWORD kFlags =
      EXTENDED_STARTUPINFO_PRESENT | CREATE_NO_WINDOW | BELOW_NORMAL_PRIORITY_CLASS;
  PROCESS_INFORMATION child{};
  if (UpdateProcThreadAttribute(settings.lpAttributeList, 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST,
                                handles.data(), sizeof handles, nullptr, nullptr) != 0 &&
      CreateProcessA(program.c_str(), line.data(), nullptr, nullptr, TRUE, kFlags, nullptr, nullptr,
                     &settings.StartupInfo, &child) != 0) {
    CloseHandle(child.hThread);
  }
  DeleteProcThreadAttributeList(settings.lpAttributeList);
  return child.hProcess;
}

}  // namespace

Command::Command(std::string program) : program(std::move(program) + ".exe") {}

Channel Channel::to_parent() {
  SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX);  // a crash opens no window
  const auto argument = [](int position) {
    return reinterpret_cast<Handle>(position < __argc ? std::stoull(__argv[position]) : 0);
  };
  return {argument(1), argument(2)};
}

std::unique_ptr<Child> Child::start(Command command) {
  Pipe orders, replies;
  Handle process = start_process(command.program, {orders.reading.get(), replies.writing.get()});
  if (process == nullptr) return nullptr;
  return std::make_unique<Child>(Channel(replies.reading.release(), orders.writing.release()),
                                 process);
}

Child::~Child() {
  TerminateProcess(process_, EXIT_FAILURE);
  for (Handle handle : {process_, incoming_, outgoing_}) CloseHandle(handle);
}

#else

namespace {

// So that R's own work comes first where cores are few.
constexpr int kNiceness = 5;

// Calls send() or recv(), and gives how many bytes it has moved: 0 once the other end has gone.
template <class Move>
std::size_t uninterrupted(const Move& move) {
  ssize_t moved = move();
  while (moved < 0 && errno == EINTR) moved = move();
  return std::max<ssize_t>(moved, 0);
}

std::size_t send_some(Handle socket, const char* bytes, std::size_t count) {
  return uninterrupted([&] { return send(socket, bytes, count, MSG_NOSIGNAL); });
}

std::size_t receive_some(Handle socket, char* bytes, std::size_t count) {
  return uninterrupted([&] { return recv(socket, bytes, count, 0); });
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
  return {STDIN_FILENO, STDIN_FILENO};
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
  if (failure == 0) return std::make_unique<Child>(Channel(ends[0], ends[0]), id);
  close(ends[0]);
  return nullptr;
}

Child::~Child() {
  // If the host program has reaped it, its number may be another's by now.
  if (waitpid(process_, nullptr, WNOHANG) == 0) {
    kill(process_, SIGKILL);
    while (waitpid(process_, nullptr, 0) < 0 && errno == EINTR) continue;
  }
  close(incoming_);
}

#endif

namespace {

template <class Move, class Byte>
bool move_all(Move move, Handle line, Byte* bytes, std::size_t count) {
  for (std::size_t done = 0; done < count;) {
    const std::size_t moved = move(line, bytes + done, count - done);
    if (moved == 0) return false;
    done += moved;
  }
  return true;
}

}  // namespace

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
  return move_all(send_some, outgoing_, bytes.data(), bytes.size());
}

std::optional<Message> Channel::receive() const {
  std::uint64_t count = 0;
  const auto take = [&](void* to, std::size_t bytes) {
    return move_all(receive_some, incoming_, static_cast<char*>(to), bytes);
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

}  // namespace gpumat::system
