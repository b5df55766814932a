// An OpenCL layer that passes calls on to the real driver, and fails them when a test says so.
// helper-faults.R steers it through .C().

#include <algorithm>
#include <cmath>
#include <csignal>
#include <cstring>
#include <map>
#include <mutex>
#include <string>
#include <tuple>

#include "layer.h"

namespace {

// In the order of fault_kinds and fault_effects in helper-faults.R.
enum Kind : int { kAllocation, kBuild, kLaunch, kTransfer, kOther };
enum Effect : int { kFail, kLoseContext, kInterrupt };

// Whose driver it passes for, in the order of pretended_makers.
enum Maker : int { kOwn, kApple, kAmd, kMicrosoft };

struct Allocation {
  std::size_t bytes;
  bool is_claimed;
};

struct State {
  std::recursive_mutex mutex;  // transfers come from several threads
  const cl_icd_dispatch* driver = nullptr;

  // What the test has set.
  std::map<std::string, double> settings{{"kind", -1},       {"countdown", 0}, {"effect", kFail},
                                         {"cap", HUGE_VAL},  {"lazy", 0},      {"hide_fp64", 0},
                                         {"largest", 0},     {"lost", 0},      {"status", 0},
                                         {"group_limit", 0}, {"maker", kOwn}};

  // What it can ask.
  std::map<std::string, double> counts{{"fired", 0},    {"bytes", 0},   {"refusals", 0},
                                       {"programs", 0}, {"events", 0},  {"mappings", 0},
                                       {"staging", 0},  {"sources", 0}, {"sources_with_double", 0}};

  std::map<cl_mem, Allocation> allocations;
  std::map<cl_mem, cl_mem> wholes;  // of sub-buffers
  std::map<cl_kernel, std::map<cl_uint, cl_mem>> arguments;
};

State& state = *new State;
using Lock = std::lock_guard<std::recursive_mutex>;

// The status that the next call of this kind gets in place of the driver's, or else success.
cl_int fault(Kind kind, cl_int status = CL_OUT_OF_RESOURCES) {
  const Lock lock(state.mutex);
  if (state.settings["kind"] == static_cast<int>(kind) && --state.settings["countdown"] == 0) {
    state.counts["fired"]++;
    if (state.settings["status"] != 0) status = static_cast<cl_int>(state.settings["status"]);
    if (state.settings["effect"] == static_cast<int>(kFail)) return status;
    if (state.settings["effect"] == static_cast<int>(kLoseContext)) state.settings["lost"] = 1;
    if (state.settings["effect"] == static_cast<int>(kInterrupt)) std::raise(SIGINT);
  }
  return state.settings["lost"] != 0 ? CL_INVALID_COMMAND_QUEUE : CL_SUCCESS;
}

void count(const char* name, double change) {
  const Lock lock(state.mutex);
  state.counts[name] += change;
}

// Charges a buffer to the cap, unless it has been charged.
cl_int claim(cl_mem memory) {
  const Lock lock(state.mutex);
  if (state.wholes.count(memory) > 0) memory = state.wholes[memory];
  const auto found = state.allocations.find(memory);
  if (found == state.allocations.end() || found->second.is_claimed) return CL_SUCCESS;
  std::size_t claimed = found->second.bytes;
  for (const auto& [other, allocation] : state.allocations) {
    claimed += allocation.is_claimed ? allocation.bytes : 0;
  }
  found->second.is_claimed = static_cast<double>(claimed) <= state.settings["cap"];
  if (found->second.is_claimed) return CL_SUCCESS;
  count("refusals", 1);
  return CL_MEM_OBJECT_ALLOCATION_FAILURE;
}

cl_int release_buffer(cl_mem memory) {
  const Lock lock(state.mutex);
  state.wholes.erase(memory);
  if (const auto node = state.allocations.extract(memory)) {
    count("bytes", -static_cast<double>(node.mapped().bytes));
  }
  return state.driver->clReleaseMemObject(memory);
}

// Buffers with host memory are the staging chunks and the flag for warnings, outside the budget.
cl_mem create_buffer(cl_context context, cl_mem_flags flags, std::size_t bytes, void* data,
                     cl_int* status) {
  const Lock lock(state.mutex);
  *status = fault(kAllocation, CL_MEM_OBJECT_ALLOCATION_FAILURE);
  const double largest = state.settings["largest"];
  const bool is_ours = (flags & (CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR)) == 0;
  if (is_ours && largest > 0 && static_cast<double>(bytes) > largest)
    *status = CL_INVALID_BUFFER_SIZE;
  if (*status != CL_SUCCESS) return nullptr;
  cl_mem memory = state.driver->clCreateBuffer(context, flags, bytes, data, status);
  if ((flags & CL_MEM_ALLOC_HOST_PTR) != 0) count("staging", 1);
  if (*status != CL_SUCCESS || !is_ours) return memory;
  state.allocations[memory] = {bytes, false};
  count("bytes", static_cast<double>(bytes));
  if (state.settings["lazy"] == 0) *status = claim(memory);
  if (*status != CL_SUCCESS) release_buffer(memory);
  return *status == CL_SUCCESS ? memory : nullptr;
}

cl_mem create_part(cl_mem whole, cl_mem_flags flags, cl_buffer_create_type how, const void* region,
                   cl_int* status) {
  const Lock lock(state.mutex);
  *status = fault(kAllocation, CL_MEM_OBJECT_ALLOCATION_FAILURE);
  if (*status != CL_SUCCESS) return nullptr;
  cl_mem part = state.driver->clCreateSubBuffer(whole, flags, how, region, status);
  if (*status == CL_SUCCESS) state.wholes[part] = whole;
  return part;
}

cl_int set_argument(cl_kernel kernel, cl_uint position, std::size_t size, const void* value) {
  const Lock lock(state.mutex);
  cl_mem memory = nullptr;  // a number is harmless here, as it names no allocation
  if (size == sizeof(void*) && value != nullptr) std::memcpy(&memory, value, size);
  state.arguments[kernel][position] = memory;
  return state.driver->clSetKernelArg(kernel, position, size, value);
}

cl_int claim(cl_kernel kernel) {
  const Lock lock(state.mutex);
  for (const auto& [position, memory] : state.arguments[kernel]) {
    if (const cl_int status = claim(memory)) return status;
  }
  return CL_SUCCESS;
}

// Any command but a mapping. It acts on a buffer or a kernel, and its last argument is its event.
template <auto member, Kind kind, class Subject, class... Rest>
cl_int enqueue(cl_command_queue queue, Subject subject, Rest... rest) {
  if (const cl_int status = fault(kind)) return status;
  if (const cl_int status = claim(subject)) return status;
  const cl_int status = (state.driver->*member)(queue, subject, rest...);
  const cl_event* event = std::get<sizeof...(Rest) - 1>(std::tie(rest...));
  if (status == CL_SUCCESS && event != nullptr) count("events", 1);
  return status;
}

void* map(cl_command_queue queue, cl_mem memory, cl_bool blocking, cl_map_flags flags,
          std::size_t offset, std::size_t bytes, cl_uint waits, const cl_event* list,
          cl_event* event, cl_int* status) {
  *status = fault(kTransfer);
  if (*status == CL_SUCCESS) *status = claim(memory);
  if (*status != CL_SUCCESS) return nullptr;
  const Lock lock(state.mutex);
  count("mappings",
        static_cast<double>(state.allocations.count(memory) + state.wholes.count(memory)));
  return state.driver->clEnqueueMapBuffer(queue, memory, blocking, flags, offset, bytes, waits,
                                          list, event, status);
}

cl_program create_program(cl_context context, cl_uint parts, const char** texts,
                          const std::size_t* lengths, cl_int* status) {
  *status = fault(kBuild);
  if (*status != CL_SUCCESS) return nullptr;
  count("programs", 1);
  count("sources", 1);
  if (std::strstr(texts[0], "double") != nullptr) count("sources_with_double", 1);
  return state.driver->clCreateProgramWithSource(context, parts, texts, lengths, status);
}

cl_program load_program(cl_context context, cl_uint devices, const cl_device_id* list,
                        const std::size_t* lengths, const unsigned char** binaries, cl_int* each,
                        cl_int* status) {
  *status = fault(kBuild);
  if (*status != CL_SUCCESS) return nullptr;
  count("programs", 1);
  return state.driver->clCreateProgramWithBinary(context, devices, list, lengths, binaries, each,
                                                 status);
}

cl_int build(cl_program program, cl_uint devices, const cl_device_id* list, const char* options,
             void (*notify)(cl_program, void*), void* data) {
  if (const cl_int status = fault(kBuild, CL_BUILD_PROGRAM_FAILURE)) return status;
  if (std::strstr(options, "double") != nullptr) count("sources_with_double", 1);
  return state.driver->clBuildProgram(program, devices, list, options, notify, data);
}

bool is(Maker maker) { return state.settings["maker"] == static_cast<int>(maker); }

cl_int answer(const std::string& bytes, void* value, std::size_t* needed) {
  if (needed != nullptr) *needed = bytes.size();
  if (value != nullptr) std::copy(bytes.begin(), bytes.end(), static_cast<char*>(value));
  return CL_SUCCESS;
}

cl_int describe_platform(cl_platform_id platform, cl_platform_info what, std::size_t size,
                         void* value, std::size_t* needed) {
  if (is(kMicrosoft) && what == CL_PLATFORM_NAME) return answer("OpenCLOn12", value, needed);
  return state.driver->clGetPlatformInfo(platform, what, size, value, needed);
}

cl_int describe_kernel(cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info what,
                       std::size_t size, void* value, std::size_t* needed) {
  const cl_int status =
      state.driver->clGetKernelWorkGroupInfo(kernel, device, what, size, value, needed);
  if (what == CL_KERNEL_WORK_GROUP_SIZE && state.settings["group_limit"] > 0) {
    *static_cast<std::size_t*>(value) = static_cast<std::size_t>(state.settings["group_limit"]);
  }
  return status;
}

cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint rank, const std::size_t* offset,
              const std::size_t* items, const std::size_t* group, cl_uint waits,
              const cl_event* list, cl_event* event) {
  const double limit = state.settings["group_limit"];
  if (limit > 0 && group != nullptr && static_cast<double>(*group) > limit)
    return CL_INVALID_WORK_GROUP_SIZE;
  return enqueue<&cl_icd_dispatch::clEnqueueNDRangeKernel, kLaunch>(
      queue, kernel, rank, offset, items, group, waits, list, event);
}

// Every command takes 24000 ticks, which on Apple's chips is a millisecond.
cl_int time_event(cl_event event, cl_profiling_info what, std::size_t size, void* value,
                  std::size_t* needed) {
  if (!is(kApple)) return state.driver->clGetEventProfilingInfo(event, what, size, value, needed);
  *static_cast<cl_ulong*>(value) = what == CL_PROFILING_COMMAND_END ? 24000 : 0;
  return CL_SUCCESS;
}

cl_int describe(cl_device_id device, cl_device_info what, std::size_t size, void* value,
                std::size_t* needed) {
  if (is(kApple) && what == CL_DEVICE_NAME) return answer("Apple M1", value, needed);
  if (is(kAmd)) {
    // Every card is at the same address, and has more free than it has in all.
    constexpr cl_device_info kTopology = 0x4037;
    constexpr cl_device_info kFreeMemory = 0x4039;
    if (what == CL_DEVICE_EXTENSIONS) return answer("cl_amd_device_attribute_query", value, needed);
    if (what == kTopology) return answer(std::string(24, '\1'), value, needed);
    if (what == kFreeMemory) return answer(std::string(6, '\1'), value, needed);
    if (what == CL_DEVICE_UUID_KHR) return CL_INVALID_VALUE;
  }
  const cl_int status = state.driver->clGetDeviceInfo(device, what, size, value, needed);
  if (status != CL_SUCCESS || value == nullptr) return status;
  if (what == CL_DEVICE_MAX_MEM_ALLOC_SIZE && state.settings["largest"] > 0) {
    *static_cast<cl_ulong*>(value) = static_cast<cl_ulong>(state.settings["largest"]);
  }
  if (what == CL_DEVICE_EXTENSIONS && state.settings["hide_fp64"] != 0) {
    const char* name = "cl_khr_fp64";
    if (char* found = std::strstr(static_cast<char*>(value), name))
      std::fill_n(found, std::strlen(name), ' ');
  }
  return status;
}

}  // namespace

void intercept(const cl_icd_dispatch& real, cl_icd_dispatch& layer) {
  state.driver = &real;
  using Table = cl_icd_dispatch;
  layer.clGetDeviceInfo = describe;
  layer.clCreateBuffer = create_buffer;
  layer.clCreateSubBuffer = create_part;
  layer.clReleaseMemObject = release_buffer;
  layer.clCreateProgramWithSource = create_program;
  layer.clCreateProgramWithBinary = load_program;
  layer.clBuildProgram = build;
  layer.clSetKernelArg = set_argument;
  layer.clEnqueueNDRangeKernel = launch;
  layer.clGetPlatformInfo = describe_platform;
  layer.clGetKernelWorkGroupInfo = describe_kernel;
  layer.clGetEventProfilingInfo = time_event;
  layer.clEnqueueFillBuffer = enqueue<&Table::clEnqueueFillBuffer, kLaunch>;
  layer.clEnqueueCopyBuffer = enqueue<&Table::clEnqueueCopyBuffer, kTransfer>;
  layer.clEnqueueReadBuffer = enqueue<&Table::clEnqueueReadBuffer, kTransfer>;
  layer.clEnqueueReadBufferRect = enqueue<&Table::clEnqueueReadBufferRect, kTransfer>;
  layer.clEnqueueWriteBuffer = enqueue<&Table::clEnqueueWriteBuffer, kTransfer>;
  layer.clEnqueueMapBuffer = map;
  layer.clEnqueueUnmapMemObject = [](auto... arguments) {
    count("mappings", -1);
    return state.driver->clEnqueueUnmapMemObject(arguments...);
  };
  layer.clCreateKernel = [](cl_program program, const char* name, cl_int* status) {
    *status = fault(kBuild);
    return *status != CL_SUCCESS ? nullptr : state.driver->clCreateKernel(program, name, status);
  };
  layer.clCreateKernelsInProgram = [](auto... arguments) {
    const cl_int status = fault(kBuild);
    return status != CL_SUCCESS ? status : state.driver->clCreateKernelsInProgram(arguments...);
  };
  layer.clFinish = [](cl_command_queue queue) {
    const cl_int status = state.driver->clFinish(queue);
    return status != CL_SUCCESS ? status : fault(kOther);
  };
  layer.clReleaseProgram = [](cl_program program) {
    count("programs", -1);
    return state.driver->clReleaseProgram(program);
  };
  layer.clReleaseEvent = [](cl_event event) {
    count("events", -1);
    return state.driver->clReleaseEvent(event);
  };
}

extern "C" {

void fault_set(const char** name, const double* value) { state.settings.at(*name) = *value; }
void fault_count(const char** name, double* value) { *value = state.counts.at(*name); }
}
