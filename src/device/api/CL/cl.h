#pragma once

// The part of OpenCL 1.2 that gpumat and ViennaCL use, from its specification, so that building
// needs no headers. ViennaCL asks for it by this name. tools/check-opencl compares it with
// Khronos's.

#include <cstddef>
#include <cstdint>

#ifdef _WIN32
#define CL_API_CALL __stdcall
#else
#define CL_API_CALL
#endif

using cl_char = std::int8_t;
using cl_uchar = std::uint8_t;
using cl_short = std::int16_t;
using cl_ushort = std::uint16_t;
using cl_int = std::int32_t;
using cl_uint = std::uint32_t;
using cl_long = std::int64_t;
using cl_ulong = std::uint64_t;
using cl_float = float;
using cl_double = double;

// NOLINTBEGIN(bugprone-reserved-identifier): other packages' headers name the same structures
using cl_command_queue = struct _cl_command_queue*;
using cl_context = struct _cl_context*;
using cl_device_id = struct _cl_device_id*;
using cl_event = struct _cl_event*;
using cl_kernel = struct _cl_kernel*;
using cl_mem = struct _cl_mem*;
using cl_platform_id = struct _cl_platform_id*;
using cl_program = struct _cl_program*;
// NOLINTEND(bugprone-reserved-identifier)

using cl_build_status = cl_int;
using cl_context_properties = std::intptr_t;
using cl_bool = cl_uint;
using cl_buffer_create_type = cl_uint;
using cl_device_info = cl_uint;
using cl_device_local_mem_type = cl_uint;
using cl_device_mem_cache_type = cl_uint;
using cl_kernel_arg_address_qualifier = cl_uint;
using cl_kernel_arg_info = cl_uint;
using cl_kernel_info = cl_uint;
using cl_kernel_work_group_info = cl_uint;
using cl_platform_info = cl_uint;
using cl_profiling_info = cl_uint;
using cl_program_build_info = cl_uint;
using cl_program_info = cl_uint;
using cl_command_queue_properties = cl_ulong;
using cl_device_exec_capabilities = cl_ulong;
using cl_device_fp_config = cl_ulong;
using cl_device_type = cl_ulong;
using cl_kernel_arg_type_qualifier = cl_ulong;
using cl_map_flags = cl_ulong;
using cl_mem_flags = cl_ulong;

struct cl_buffer_region {
  std::size_t origin, size;
};

// Statuses
#define CL_SUCCESS 0
#define CL_DEVICE_NOT_FOUND (-1)
#define CL_DEVICE_NOT_AVAILABLE (-2)
#define CL_COMPILER_NOT_AVAILABLE (-3)
#define CL_MEM_OBJECT_ALLOCATION_FAILURE (-4)
#define CL_OUT_OF_RESOURCES (-5)
#define CL_OUT_OF_HOST_MEMORY (-6)
#define CL_PROFILING_INFO_NOT_AVAILABLE (-7)
#define CL_MEM_COPY_OVERLAP (-8)
#define CL_IMAGE_FORMAT_MISMATCH (-9)
#define CL_IMAGE_FORMAT_NOT_SUPPORTED (-10)
#define CL_BUILD_PROGRAM_FAILURE (-11)
#define CL_MAP_FAILURE (-12)
#define CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST (-14)
#define CL_INVALID_VALUE (-30)
#define CL_INVALID_DEVICE_TYPE (-31)
#define CL_INVALID_PLATFORM (-32)
#define CL_INVALID_DEVICE (-33)
#define CL_INVALID_CONTEXT (-34)
#define CL_INVALID_QUEUE_PROPERTIES (-35)
#define CL_INVALID_COMMAND_QUEUE (-36)
#define CL_INVALID_HOST_PTR (-37)
#define CL_INVALID_MEM_OBJECT (-38)
#define CL_INVALID_IMAGE_FORMAT_DESCRIPTOR (-39)
#define CL_INVALID_IMAGE_SIZE (-40)
#define CL_INVALID_SAMPLER (-41)
#define CL_INVALID_BINARY (-42)
#define CL_INVALID_BUILD_OPTIONS (-43)
#define CL_INVALID_PROGRAM (-44)
#define CL_INVALID_PROGRAM_EXECUTABLE (-45)
#define CL_INVALID_KERNEL_NAME (-46)
#define CL_INVALID_KERNEL_DEFINITION (-47)
#define CL_INVALID_KERNEL (-48)
#define CL_INVALID_ARG_INDEX (-49)
#define CL_INVALID_ARG_VALUE (-50)
#define CL_INVALID_ARG_SIZE (-51)
#define CL_INVALID_KERNEL_ARGS (-52)
#define CL_INVALID_WORK_DIMENSION (-53)
#define CL_INVALID_WORK_GROUP_SIZE (-54)
#define CL_INVALID_WORK_ITEM_SIZE (-55)
#define CL_INVALID_GLOBAL_OFFSET (-56)
#define CL_INVALID_EVENT_WAIT_LIST (-57)
#define CL_INVALID_EVENT (-58)
#define CL_INVALID_OPERATION (-59)
#define CL_INVALID_GL_OBJECT (-60)
#define CL_INVALID_BUFFER_SIZE (-61)
#define CL_INVALID_MIP_LEVEL (-62)
#define CL_INVALID_GLOBAL_WORK_SIZE (-63)
#define CL_INVALID_PROPERTY (-64)

// Questions about platforms and devices
#define CL_PLATFORM_VERSION 0x0901
#define CL_PLATFORM_NAME 0x0902
#define CL_PLATFORM_VENDOR 0x0903
#define CL_PLATFORM_EXTENSIONS 0x0904
#define CL_DEVICE_TYPE 0x1000
#define CL_DEVICE_VENDOR_ID 0x1001
#define CL_DEVICE_MAX_COMPUTE_UNITS 0x1002
#define CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS 0x1003
#define CL_DEVICE_MAX_WORK_GROUP_SIZE 0x1004
#define CL_DEVICE_MAX_WORK_ITEM_SIZES 0x1005
#define CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR 0x1006
#define CL_DEVICE_PREFERRED_VECTOR_WIDTH_SHORT 0x1007
#define CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT 0x1008
#define CL_DEVICE_PREFERRED_VECTOR_WIDTH_LONG 0x1009
#define CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT 0x100A
#define CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE 0x100B
#define CL_DEVICE_MAX_CLOCK_FREQUENCY 0x100C
#define CL_DEVICE_ADDRESS_BITS 0x100D
#define CL_DEVICE_MAX_READ_IMAGE_ARGS 0x100E
#define CL_DEVICE_MAX_WRITE_IMAGE_ARGS 0x100F
#define CL_DEVICE_MAX_MEM_ALLOC_SIZE 0x1010
#define CL_DEVICE_IMAGE2D_MAX_WIDTH 0x1011
#define CL_DEVICE_IMAGE2D_MAX_HEIGHT 0x1012
#define CL_DEVICE_IMAGE3D_MAX_WIDTH 0x1013
#define CL_DEVICE_IMAGE3D_MAX_HEIGHT 0x1014
#define CL_DEVICE_IMAGE3D_MAX_DEPTH 0x1015
#define CL_DEVICE_IMAGE_SUPPORT 0x1016
#define CL_DEVICE_MAX_PARAMETER_SIZE 0x1017
#define CL_DEVICE_MAX_SAMPLERS 0x1018
#define CL_DEVICE_MEM_BASE_ADDR_ALIGN 0x1019
#define CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE 0x101A
#define CL_DEVICE_SINGLE_FP_CONFIG 0x101B
#define CL_DEVICE_GLOBAL_MEM_CACHE_TYPE 0x101C
#define CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE 0x101D
#define CL_DEVICE_GLOBAL_MEM_CACHE_SIZE 0x101E
#define CL_DEVICE_GLOBAL_MEM_SIZE 0x101F
#define CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE 0x1020
#define CL_DEVICE_MAX_CONSTANT_ARGS 0x1021
#define CL_DEVICE_LOCAL_MEM_TYPE 0x1022
#define CL_DEVICE_LOCAL_MEM_SIZE 0x1023
#define CL_DEVICE_ERROR_CORRECTION_SUPPORT 0x1024
#define CL_DEVICE_PROFILING_TIMER_RESOLUTION 0x1025
#define CL_DEVICE_ENDIAN_LITTLE 0x1026
#define CL_DEVICE_AVAILABLE 0x1027
#define CL_DEVICE_COMPILER_AVAILABLE 0x1028
#define CL_DEVICE_EXECUTION_CAPABILITIES 0x1029
#define CL_DEVICE_QUEUE_PROPERTIES 0x102A
#define CL_DEVICE_NAME 0x102B
#define CL_DEVICE_VENDOR 0x102C
#define CL_DRIVER_VERSION 0x102D
#define CL_DEVICE_PROFILE 0x102E
#define CL_DEVICE_VERSION 0x102F
#define CL_DEVICE_EXTENSIONS 0x1030
#define CL_DEVICE_PLATFORM 0x1031
#define CL_DEVICE_DOUBLE_FP_CONFIG 0x1032
#define CL_DEVICE_HOST_UNIFIED_MEMORY 0x1035
#define CL_DEVICE_OPENCL_C_VERSION 0x103D

// Questions about other objects
#define CL_CONTEXT_DEVICES 0x1081
#define CL_CONTEXT_NUM_DEVICES 0x1083
#define CL_PROGRAM_BINARY_SIZES 0x1165
#define CL_PROGRAM_BINARIES 0x1166
#define CL_PROGRAM_BUILD_STATUS 0x1181
#define CL_PROGRAM_BUILD_LOG 0x1183
#define CL_KERNEL_FUNCTION_NAME 0x1190
#define CL_KERNEL_NUM_ARGS 0x1191
#define CL_KERNEL_PROGRAM 0x1194
#define CL_KERNEL_ARG_ADDRESS_QUALIFIER 0x1196
#define CL_KERNEL_ARG_TYPE_NAME 0x1198
#define CL_KERNEL_ARG_TYPE_QUALIFIER 0x1199
#define CL_KERNEL_ARG_NAME 0x119A
#define CL_KERNEL_WORK_GROUP_SIZE 0x11B0
#define CL_EVENT_COMMAND_EXECUTION_STATUS 0x11D3
#define CL_PROFILING_COMMAND_START 0x1282
#define CL_PROFILING_COMMAND_END 0x1283

// Choices
#define CL_FALSE 0
#define CL_TRUE 1
#define CL_NONE 0
#define CL_READ_ONLY_CACHE 1
#define CL_READ_WRITE_CACHE 2
#define CL_LOCAL 1
#define CL_GLOBAL 2
#define CL_KERNEL_ARG_ADDRESS_GLOBAL 0x119B
#define CL_KERNEL_ARG_ADDRESS_LOCAL 0x119C
#define CL_BUFFER_CREATE_TYPE_REGION 0x1220

// Flags
#define CL_DEVICE_TYPE_DEFAULT (1 << 0)
#define CL_DEVICE_TYPE_CPU (1 << 1)
#define CL_DEVICE_TYPE_GPU (1 << 2)
#define CL_DEVICE_TYPE_ACCELERATOR (1 << 3)
#define CL_DEVICE_TYPE_ALL 0xFFFFFFFF
#define CL_FP_DENORM (1 << 0)
#define CL_FP_INF_NAN (1 << 1)
#define CL_FP_ROUND_TO_NEAREST (1 << 2)
#define CL_FP_ROUND_TO_ZERO (1 << 3)
#define CL_FP_ROUND_TO_INF (1 << 4)
#define CL_FP_FMA (1 << 5)
#define CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT (1 << 7)
#define CL_EXEC_KERNEL (1 << 0)
#define CL_EXEC_NATIVE_KERNEL (1 << 1)
#define CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE (1 << 0)
#define CL_QUEUE_PROFILING_ENABLE (1 << 1)
#define CL_MEM_READ_WRITE (1 << 0)
#define CL_MEM_USE_HOST_PTR (1 << 3)
#define CL_MEM_ALLOC_HOST_PTR (1 << 4)
#define CL_MEM_COPY_HOST_PTR (1 << 5)
#define CL_MAP_READ (1 << 0)
#define CL_MAP_WRITE (1 << 1)
#define CL_KERNEL_ARG_TYPE_CONST (1 << 0)

// Only their types are used: device/opencl.cpp finds the functions at run time.
cl_int CL_API_CALL clBuildProgram(cl_program, cl_uint count, const cl_device_id*,
                                  const char* options, void(CL_API_CALL* notify)(cl_program, void*),
                                  void* for_notify);
cl_mem CL_API_CALL clCreateBuffer(cl_context, cl_mem_flags, std::size_t bytes, void* host,
                                  cl_int* status);
cl_command_queue CL_API_CALL clCreateCommandQueue(cl_context, cl_device_id,
                                                  cl_command_queue_properties, cl_int* status);
cl_context CL_API_CALL clCreateContext(const cl_context_properties*, cl_uint count,
                                       const cl_device_id*,
                                       void(CL_API_CALL* notify)(const char*, const void*,
                                                                 std::size_t, void*),
                                       void* for_notify, cl_int* status);
cl_kernel CL_API_CALL clCreateKernel(cl_program, const char* name, cl_int* status);
cl_int CL_API_CALL clCreateKernelsInProgram(cl_program, cl_uint most, cl_kernel*, cl_uint* count);
cl_program CL_API_CALL clCreateProgramWithBinary(cl_context, cl_uint count, const cl_device_id*,
                                                 const std::size_t* lengths,
                                                 const unsigned char** binaries, cl_int* statuses,
                                                 cl_int* status);
cl_program CL_API_CALL clCreateProgramWithSource(cl_context, cl_uint count, const char** sources,
                                                 const std::size_t* lengths, cl_int* status);
cl_mem CL_API_CALL clCreateSubBuffer(cl_mem, cl_mem_flags, cl_buffer_create_type,
                                     const void* region, cl_int* status);
cl_int CL_API_CALL clEnqueueCopyBuffer(cl_command_queue, cl_mem from, cl_mem to,
                                       std::size_t from_offset, std::size_t to_offset,
                                       std::size_t bytes, cl_uint waits, const cl_event* wait_for,
                                       cl_event* done);
cl_int CL_API_CALL clEnqueueFillBuffer(cl_command_queue, cl_mem, const void* pattern,
                                       std::size_t pattern_bytes, std::size_t offset,
                                       std::size_t bytes, cl_uint waits, const cl_event* wait_for,
                                       cl_event* done);
void* CL_API_CALL clEnqueueMapBuffer(cl_command_queue, cl_mem, cl_bool blocking, cl_map_flags,
                                     std::size_t offset, std::size_t bytes, cl_uint waits,
                                     const cl_event* wait_for, cl_event* done, cl_int* status);
cl_int CL_API_CALL clEnqueueMarkerWithWaitList(cl_command_queue, cl_uint waits,
                                               const cl_event* wait_for, cl_event* done);
cl_int CL_API_CALL clEnqueueNDRangeKernel(cl_command_queue, cl_kernel, cl_uint rank,
                                          const std::size_t* offset, const std::size_t* items,
                                          const std::size_t* threads, cl_uint waits,
                                          const cl_event* wait_for, cl_event* done);
cl_int CL_API_CALL clEnqueueReadBuffer(cl_command_queue, cl_mem, cl_bool blocking,
                                       std::size_t offset, std::size_t bytes, void* host,
                                       cl_uint waits, const cl_event* wait_for, cl_event* done);
cl_int CL_API_CALL clEnqueueReadBufferRect(cl_command_queue, cl_mem, cl_bool blocking,
                                           const std::size_t* origin,
                                           const std::size_t* host_origin,
                                           const std::size_t* region, std::size_t row_pitch,
                                           std::size_t slice_pitch, std::size_t host_row_pitch,
                                           std::size_t host_slice_pitch, void* host, cl_uint waits,
                                           const cl_event* wait_for, cl_event* done);
cl_int CL_API_CALL clEnqueueUnmapMemObject(cl_command_queue, cl_mem, void* mapped, cl_uint waits,
                                           const cl_event* wait_for, cl_event* done);
cl_int CL_API_CALL clEnqueueWriteBuffer(cl_command_queue, cl_mem, cl_bool blocking,
                                        std::size_t offset, std::size_t bytes, const void* host,
                                        cl_uint waits, const cl_event* wait_for, cl_event* done);
cl_int CL_API_CALL clFinish(cl_command_queue);
cl_int CL_API_CALL clFlush(cl_command_queue);
cl_int CL_API_CALL clGetDeviceIDs(cl_platform_id, cl_device_type, cl_uint most, cl_device_id*,
                                  cl_uint* count);
cl_int CL_API_CALL clGetDeviceInfo(cl_device_id, cl_device_info, std::size_t size, void* answer,
                                   std::size_t* needed);
cl_int CL_API_CALL clGetEventProfilingInfo(cl_event, cl_profiling_info, std::size_t size,
                                           void* answer, std::size_t* needed);
cl_int CL_API_CALL clGetKernelArgInfo(cl_kernel, cl_uint position, cl_kernel_arg_info,
                                      std::size_t size, void* answer, std::size_t* needed);
cl_int CL_API_CALL clGetKernelInfo(cl_kernel, cl_kernel_info, std::size_t size, void* answer,
                                   std::size_t* needed);
cl_int CL_API_CALL clGetKernelWorkGroupInfo(cl_kernel, cl_device_id, cl_kernel_work_group_info,
                                            std::size_t size, void* answer, std::size_t* needed);
cl_int CL_API_CALL clGetPlatformIDs(cl_uint most, cl_platform_id*, cl_uint* count);
cl_int CL_API_CALL clGetPlatformInfo(cl_platform_id, cl_platform_info, std::size_t size,
                                     void* answer, std::size_t* needed);
cl_int CL_API_CALL clGetProgramBuildInfo(cl_program, cl_device_id, cl_program_build_info,
                                         std::size_t size, void* answer, std::size_t* needed);
cl_int CL_API_CALL clGetProgramInfo(cl_program, cl_program_info, std::size_t size, void* answer,
                                    std::size_t* needed);
cl_int CL_API_CALL clReleaseCommandQueue(cl_command_queue);
cl_int CL_API_CALL clReleaseContext(cl_context);
cl_int CL_API_CALL clReleaseEvent(cl_event);
cl_int CL_API_CALL clReleaseKernel(cl_kernel);
cl_int CL_API_CALL clReleaseMemObject(cl_mem);
cl_int CL_API_CALL clReleaseProgram(cl_program);
cl_int CL_API_CALL clSetKernelArg(cl_kernel, cl_uint position, std::size_t bytes,
                                  const void* value);
cl_int CL_API_CALL clWaitForEvents(cl_uint count, const cl_event*);
