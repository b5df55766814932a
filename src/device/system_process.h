#pragma once

// Child processes that are spoken to in messages. Windows has none yet.

#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace gpumat::system {

using Message = std::vector<std::string>;

// One end of the line between a parent and its child.
class Channel {
 public:
  explicit Channel(int descriptor) : descriptor_(descriptor) {}

  static Channel to_parent();

  // False, or nothing, once the other end has gone.
  bool send(const Message& message) const;
  std::optional<Message> receive() const;

 protected:
  int descriptor_;
};

// A program, and the environment as it was. Other threads cannot read that while R may change it.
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

  Child(int descriptor, int id) : Channel(descriptor), id_(id) {}
  ~Child();
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;

 private:
  int id_;
};

}  // namespace gpumat::system
