// gpumat-builder, the other end of device/builders.h. Its messages are
//
//   (a device's identity and driver)      answered by () once it has started that device
//   (a ProgramText's three fields)        answered by (the binary, or else why it was refused)
//
// It ends at any other failure, and as soon as its parent has gone.

#include <algorithm>
#include <cstdlib>
#include <thread>

#include "device/compiler.h"
#include "device/system_process.h"

namespace gpumat {
namespace {

using system::Channel;
using system::Message;

Message next_from(const Channel& parent) {
  std::optional<Message> message = parent.receive();
  if (!message) std::_Exit(EXIT_SUCCESS);  // without the driver's destructors, which may wait
  return *message;
}

void answer(const Channel& parent, const Compiler& compiler, const Message& order) {
  try {
    const Owned<cl_program> program = compiler.build({order.at(0), order.at(1), order.at(2)});
    parent.send({Compiler::binary_of(program.get()), ""});
  } catch (const KernelRefused& refusal) {
    parent.send({"", refusal.what()});
  } catch (const std::exception&) {
    std::_Exit(EXIT_FAILURE);
  }
}

void serve(const Channel& parent) {
  const std::vector<DeviceInfo>& all = device_catalogue();
  const Message wanted = next_from(parent);
  const auto device = std::find_if(all.begin(), all.end(), [&](const DeviceInfo& one) {
    return Message{one.identity, one.driver} == wanted;
  });
  if (device == all.end()) return;
  const Owned<cl_context> context = new_context(*device);
  const Compiler compiler(*device, context.get());
  parent.send({});
  // This thread goes on listening, and so notices the parent's end during a build.
  while (true) std::thread(answer, parent, compiler, next_from(parent)).detach();
}

}  // namespace
}  // namespace gpumat

int main() {
  try {
    gpumat::serve(gpumat::system::Channel::to_parent());
  } catch (const std::exception&) {
    return EXIT_FAILURE;
  }
}
