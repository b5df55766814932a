#include "device/opencl.h"

#include <algorithm>
#include <tuple>

#include "core/error.h"
#include "device/system.h"

namespace gpumat {
namespace {

EntryPoints entry_points;
bool forked = false;

using ListPlatforms = decltype(&::clGetPlatformIDs);

std::vector<cl_platform_id> list_platforms(ListPlatforms list) {
  cl_uint count = 0;
  if (list == nullptr || list(0, nullptr, &count) != CL_SUCCESS) return {};
  std::vector<cl_platform_id> ids(count);
  if (list(count, ids.data(), nullptr) != CL_SUCCESS) return {};
  return ids;
}

bool resolve_from_loader() {
  void* loader = system::open_library(system::Library::opencl_loader);
  bool complete = true;
#define GPUMAT_RESOLVE(name, slot)                                                     \
  entry_points.name = system::find_function<decltype(::cl##name)>(loader, "cl" #name); \
  complete &= entry_points.name != nullptr;
  GPUMAT_ENTRY_POINTS(GPUMAT_RESOLVE)
#undef GPUMAT_RESOLVE
  return complete;
}

// Every object of a driver starts with the address of that driver's entry points.
void resolve_from_driver(cl_platform_id platform) {
  void* const* table = *reinterpret_cast<void* const* const*>(platform);
#define GPUMAT_RESOLVE(name, slot) \
  entry_points.name = reinterpret_cast<decltype(&::cl##name)>(table[slot]);
  GPUMAT_ENTRY_POINTS(GPUMAT_RESOLVE)
#undef GPUMAT_RESOLVE
}

// Containers often hold NVIDIA's driver without the file that registers it with the loader. Ask
// the driver as the loader would: its platforms then work through the loader like any other.
std::vector<cl_platform_id> nvidia_platforms() {
  void* driver = system::open_library(system::Library::nvidia_opencl);
  auto* address_of =
      system::find_function<void*(const char*)>(driver, "clGetExtensionFunctionAddress");
  if (address_of == nullptr) return {};
  return list_platforms(reinterpret_cast<ListPlatforms>(address_of("clIcdGetPlatformIDsKHR")));
}

// An entry point's status is its result, or else goes where its last argument points.
template <class Result, class... Arguments>
Result CL_API_CALL refuse_in_child([[maybe_unused]] Arguments... arguments) {
  if constexpr (std::is_pointer_v<Result>) {
    *std::get<sizeof...(Arguments) - 1>(std::tie(arguments...)) = kForked;
    return nullptr;
  } else {
    return kForked;
  }
}

void close_drivers_to_child() {
  forked = true;
#define GPUMAT_REFUSE(name, slot) entry_points.name = refuse_in_child;
  GPUMAT_ENTRY_POINTS(GPUMAT_REFUSE)
#undef GPUMAT_REFUSE
}

std::vector<cl_platform_id> open_drivers() {
  system::on_fork(close_drivers_to_child);
  bool resolved = resolve_from_loader();
  std::vector<cl_platform_id> ids = list_platforms(resolved ? cl().GetPlatformIDs : nullptr);
  for (cl_platform_id id : nvidia_platforms()) {
    if (!resolved) resolve_from_driver(id);
    resolved = true;
    if (std::find(ids.begin(), ids.end(), id) == ids.end()) ids.push_back(id);
  }
  return ids;
}

}  // namespace

const EntryPoints& cl() { return entry_points; }

bool is_forked() { return forked; }

const std::vector<cl_platform_id>& platform_ids() {
  static const std::vector<cl_platform_id> ids = open_drivers();
  return ids;
}

std::string status_name(cl_int status) {
  switch (status) {
#define GPUMAT_NAME(code) \
  case code: return text(#code " (", status, ")");
    GPUMAT_NAME(CL_DEVICE_NOT_AVAILABLE)
    GPUMAT_NAME(CL_COMPILER_NOT_AVAILABLE)
    GPUMAT_NAME(CL_MEM_OBJECT_ALLOCATION_FAILURE)
    GPUMAT_NAME(CL_OUT_OF_RESOURCES)
    GPUMAT_NAME(CL_OUT_OF_HOST_MEMORY)
    GPUMAT_NAME(CL_BUILD_PROGRAM_FAILURE)
    GPUMAT_NAME(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
    GPUMAT_NAME(CL_INVALID_COMMAND_QUEUE)
    GPUMAT_NAME(CL_INVALID_WORK_GROUP_SIZE)
    GPUMAT_NAME(CL_INVALID_WORK_ITEM_SIZE)
    GPUMAT_NAME(CL_INVALID_BUFFER_SIZE)
#undef GPUMAT_NAME
    default: return text("OpenCL status ", status);
  }
}

void check(cl_int status, std::string_view doing) {
  if (status == CL_SUCCESS) return;
  if (status == kForked) {
    throw DeviceError(
        "A forked process, such as a worker of mclapply(), cannot use a device once its parent "
        "has. Use parallel::makeCluster() and parLapply() instead.");
  }
  const std::string failure = text("The driver failed while ", doing, ": ", status_name(status));
  if (status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_HOST_MEMORY) {
    throw DriverShortage(failure + ". Other programs may hold its memory: close some.");
  }
  throw DeviceError(failure + ". If this persists, restart R.");
}

}  // namespace gpumat
