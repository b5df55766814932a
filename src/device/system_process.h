#pragma once

// Child processes that are spoken to in messages.

#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace gpumat::system {

using Message = std::vector<std::string>;

// The system's name for a socket, a pipe or a process.
#ifdef _WIN32
using Handle = void*;
#else
using Handle = int;
#endif

// One end of the line between a parent and its child.
class Channel {
 public:
  Channel(Handle incoming, Handle outgoing) : incoming_(incoming), outgoing_(outgoing) {}

  static Channel to_parent();

  // False, or nothing, once the other end has gone.
  bool send(const Message& message) const;
  std::optional<Message> receive() const;

 protected:
  Handle incoming_, outgoing_;
};

// A program, without Windows's ".exe", and the environment as it was. Except on Windows, other
// threads cannot read that while R may change it.
struct Command {
  explicit Command(std::string program);

  std::string program;
  std::vector<std::string> variables;
};

// It has none of its parent's files, and does not see the terminal's interrupts. It is killed with
// this object, and on Linux also if the thread that started it ends in any way.
class Child : public Channel {
 public:
  // Null if it cannot be started.
  static std::unique_ptr<Child> start(Command command);

  Child(Channel channel, Handle process) : Channel(channel), process_(process) {}
  ~Child();
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;

 private:
  Handle process_;
};

}  // namespace gpumat::system
