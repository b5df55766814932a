#pragma once

// OpenCL's entry points, resolved at first use so that nothing links against it.

#define CL_TARGET_OPENCL_VERSION 120
#ifdef __APPLE__
#define CL_SILENCE_DEPRECATION
#include <OpenCL/cl.h>
#else
#include <CL/cl.h>
#endif

#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#define GPUMAT_ENTRY_POINTS(X) \
  X(BuildProgram)              \
  X(CreateBuffer)              \
  X(CreateCommandQueue)        \
  X(CreateContext)             \
  X(CreateKernel)              \
  X(CreateKernelsInProgram)    \
  X(CreateProgramWithBinary)   \
  X(CreateProgramWithSource)   \
  X(CreateSubBuffer)           \
  X(EnqueueCopyBuffer)         \
  X(EnqueueFillBuffer)         \
  X(EnqueueMapBuffer)          \
  X(EnqueueMarkerWithWaitList) \
  X(EnqueueNDRangeKernel)      \
  X(EnqueueReadBuffer)         \
  X(EnqueueReadBufferRect)     \
  X(EnqueueUnmapMemObject)     \
  X(EnqueueWriteBuffer)        \
  X(Finish)                    \
  X(Flush)                     \
  X(GetDeviceIDs)              \
  X(GetDeviceInfo)             \
  X(GetEventProfilingInfo)     \
  X(GetKernelArgInfo)          \
  X(GetKernelInfo)             \
  X(GetKernelWorkGroupInfo)    \
  X(GetPlatformIDs)            \
  X(GetPlatformInfo)           \
  X(GetProgramBuildInfo)       \
  X(GetProgramInfo)            \
  X(ReleaseCommandQueue)       \
  X(ReleaseContext)            \
  X(ReleaseEvent)              \
  X(ReleaseKernel)             \
  X(ReleaseMemObject)          \
  X(ReleaseProgram)            \
  X(SetKernelArg)              \
  X(WaitForEvents)

namespace gpumat {

struct EntryPoints {
// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a name being declared
#define GPUMAT_DECLARE(name) decltype(&::cl##name) name = nullptr;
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
