#pragma once

// OpenCL's entry points, resolved at first use so that nothing links against it.

#include <CL/cl.h>

#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

// Each with its slot in a driver's dispatch table (the extension cl_khr_icd).
#define GPUMAT_ENTRY_POINTS(X)      \
  X(BuildProgram, 30)               \
  X(CreateBuffer, 14)               \
  X(CreateCommandQueue, 9)          \
  X(CreateContext, 4)               \
  X(CreateKernel, 34)               \
  X(CreateKernelsInProgram, 35)     \
  X(CreateProgramWithBinary, 27)    \
  X(CreateProgramWithSource, 26)    \
  X(CreateSubBuffer, 82)            \
  X(EnqueueCopyBuffer, 50)          \
  X(EnqueueFillBuffer, 102)         \
  X(EnqueueMapBuffer, 56)           \
  X(EnqueueMarkerWithWaitList, 105) \
  X(EnqueueNDRangeKernel, 59)       \
  X(EnqueueReadBuffer, 48)          \
  X(EnqueueReadBufferRect, 86)      \
  X(EnqueueUnmapMemObject, 58)      \
  X(EnqueueWriteBuffer, 49)         \
  X(Finish, 47)                     \
  X(Flush, 46)                      \
  X(GetDeviceIDs, 2)                \
  X(GetDeviceInfo, 3)               \
  X(GetEventProfilingInfo, 45)      \
  X(GetKernelArgInfo, 101)          \
  X(GetKernelInfo, 39)              \
  X(GetKernelWorkGroupInfo, 40)     \
  X(GetPlatformIDs, 0)              \
  X(GetPlatformInfo, 1)             \
  X(GetProgramBuildInfo, 33)        \
  X(GetProgramInfo, 32)             \
  X(ReleaseCommandQueue, 11)        \
  X(ReleaseContext, 7)              \
  X(ReleaseEvent, 44)               \
  X(ReleaseKernel, 37)              \
  X(ReleaseMemObject, 18)           \
  X(ReleaseProgram, 29)             \
  X(SetKernelArg, 38)               \
  X(WaitForEvents, 41)

namespace gpumat {

struct EntryPoints {
// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a name being declared
#define GPUMAT_DECLARE(name, slot) decltype(&::cl##name) name = nullptr;
  GPUMAT_ENTRY_POINTS(GPUMAT_DECLARE)
#undef GPUMAT_DECLARE
};

// Usable once platform_ids() has given a platform.
const EntryPoints& cl();

// Opens the drivers at its first call. Empty if there are none.
const std::vector<cl_platform_id>& platform_ids();

// Drivers hang in the forked child of a process that has opened them. There, every entry point
// fails with kForked instead.
inline constexpr cl_int kForked = -10'000;
bool is_forked();

// Such as "CL_OUT_OF_RESOURCES (-5)".
std::string status_name(cl_int status);

// Throws unless the status is success. `doing` completes "The driver failed while ...".
void check(cl_int status, std::string_view doing);

struct Release {
  void operator()(cl_command_queue queue) const { cl().ReleaseCommandQueue(queue); }
  void operator()(cl_context context) const { cl().ReleaseContext(context); }
  void operator()(cl_event event) const { cl().ReleaseEvent(event); }
  void operator()(cl_kernel kernel) const { cl().ReleaseKernel(kernel); }
  void operator()(cl_mem memory) const { cl().ReleaseMemObject(memory); }
  void operator()(cl_program program) const { cl().ReleaseProgram(program); }
};

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Release>;

// Calls one of OpenCL's constructors, which all take the address of their status last.
template <class Create, class... Arguments>
auto create(std::string_view doing, Create constructor, Arguments... arguments) {
  cl_int status = CL_SUCCESS;
  auto handle = constructor(arguments..., &status);
  check(status, doing);
  return Owned<decltype(handle)>(handle);
}

// Calls one of OpenCL's queries that give text. Empty if the driver does not know it.
template <class Query, class... Arguments>
std::string query_text(Query query, Arguments... arguments) {
  std::size_t size = 0;
  if (query(arguments..., 0, nullptr, &size) != CL_SUCCESS) return "";
  std::string answer(size, '\0');
  query(arguments..., size, answer.data(), nullptr);
  answer.erase(answer.find_last_not_of(std::string_view(" \n\0", 3)) + 1);
  return answer;
}

}  // namespace gpumat
