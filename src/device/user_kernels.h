#pragma once

// Kernels that users wrote, and their signatures as the driver reports them.

#include <map>
#include <string>
#include <vector>

#include "device/device.h"

namespace gpumat {

struct Parameter {
  std::string name;
  std::string type;  // as it was written, such as "float*"
  bool is_local;
  bool is_read_only;
};

struct UserKernel {
  Owned<cl_kernel> kernel;
  std::vector<Parameter> parameters;
};

// The kernels in `source`, by name. It is built once for a device. Throws BuildFailure.
const std::map<std::string, UserKernel>& user_kernels(Device& device, const std::string& source);

}  // namespace gpumat
