#pragma once

// Comes before any of ViennaCL's headers, and points their OpenCL calls at the current SolverScope.

#include "memory/viennacl_handle.h"
#include "vcl/solver_scope.h"

namespace gpumat::hooks {

inline cl_int succeeded(cl_int status, std::string_view doing) {
  check(status, doing);
  return CL_SUCCESS;
}

// ViennaCL is given a context and a queue, and its cache of binaries is off.
template <class Result>
Result never_called() {
  throw std::logic_error("ViennaCL made an unexpected call.");
}

inline cl_int launch(cl_command_queue /*queue*/, cl_kernel kernel, cl_uint /*rank*/,
                     const std::size_t* /*offset*/, const std::size_t* items,
                     const std::size_t* threads, cl_uint /*waits*/, const cl_event* /*list*/,
                     cl_event* /*event*/) {
  SolverScope::current().launch(kernel, static_cast<Index>(*items), static_cast<Index>(*threads));
  return CL_SUCCESS;
}

}  // namespace gpumat::hooks

// NOLINTBEGIN(bugprone-macro-parentheses)
#define GPUMAT_SCOPE gpumat::SolverScope::current()
#define clCreateBuffer(context, flags, bytes, data, status) \
  (*status = CL_SUCCESS, GPUMAT_SCOPE.allocate(bytes, data))
#define clCreateProgramWithSource(context, count, sources, lengths, status) \
  (*status = CL_SUCCESS, GPUMAT_SCOPE.compile(*sources))
#define clCreateKernelsInProgram(program, most, kernels, count) \
  (*count = GPUMAT_SCOPE.hand_over_kernels(kernels), CL_SUCCESS)
#define clBuildProgram(...) CL_SUCCESS
#define clEnqueueTask(queue, kernel, ...) (GPUMAT_SCOPE.launch(kernel, 1, 1), CL_SUCCESS)
#define clEnqueueNDRangeKernel gpumat::hooks::launch
// NOLINTEND(bugprone-macro-parentheses)

#define GPUMAT_CHECKED(name, doing, ...) \
  gpumat::hooks::succeeded(gpumat::cl().name(__VA_ARGS__), doing)
#define clEnqueueCopyBuffer(...) GPUMAT_CHECKED(EnqueueCopyBuffer, "copying", __VA_ARGS__)
#define clEnqueueReadBuffer(...) GPUMAT_CHECKED(EnqueueReadBuffer, "downloading", __VA_ARGS__)
#define clEnqueueWriteBuffer(...) GPUMAT_CHECKED(EnqueueWriteBuffer, "uploading", __VA_ARGS__)
#define clFinish(...) (GPUMAT_SCOPE.device().finish(), CL_SUCCESS)
#define clFlush(...) GPUMAT_CHECKED(Flush, "starting a kernel", __VA_ARGS__)
#define clGetDeviceInfo(...) GPUMAT_CHECKED(GetDeviceInfo, "describing itself", __VA_ARGS__)
#define clGetKernelInfo(...) GPUMAT_CHECKED(GetKernelInfo, "loading a kernel", __VA_ARGS__)
#define clSetKernelArg(...) GPUMAT_CHECKED(SetKernelArg, "passing an argument", __VA_ARGS__)

#define clCreateCommandQueue(...) gpumat::hooks::never_called<cl_command_queue>()
#define clCreateContext(...) gpumat::hooks::never_called<cl_context>()
#define clCreateProgramWithBinary(...) gpumat::hooks::never_called<cl_program>()
#define clGetContextInfo(...) gpumat::hooks::never_called<cl_int>()
#define clGetDeviceIDs(...) gpumat::hooks::never_called<cl_int>()
#define clGetEventInfo(...) gpumat::hooks::never_called<cl_int>()
#define clGetPlatformIDs(...) gpumat::hooks::never_called<cl_int>()
#define clGetPlatformInfo(...) gpumat::hooks::never_called<cl_int>()
#define clGetProgramBuildInfo(...) gpumat::hooks::never_called<cl_int>()
#define clGetProgramInfo(...) gpumat::hooks::never_called<cl_int>()
