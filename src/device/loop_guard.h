#pragma once

// Mesa's software device, llvmpipe, allows a work-item 65535 turns of all of its loops together.
// After that, each loop silently ends at its first turn. So there every kernel of ours closes with
// a loop of a few turns, and reports if that was cut short.

#include <string>

#include "device/catalogue.h"

namespace gpumat {

bool cuts_loops_short(const DeviceInfo& device);

// `source` with the closing loop wherever a kernel returns, and a new first parameter for its
// report.
std::string with_loop_guards(const std::string& source);

// The report of one launch of such a kernel. Making it sets that first argument.
class LoopGuard {
 public:
  LoopGuard(cl_context context, cl_kernel kernel);

  // Waits for the launch, and throws DeviceError if its results are wrong.
  void verify(const DeviceInfo& device, cl_command_queue queue) const;

 private:
  Owned<cl_mem> report_;
};

}  // namespace gpumat
