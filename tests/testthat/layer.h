#pragma once

// The entry points of an OpenCL layer. The loader finds one through OPENCL_LAYERS.

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_ext.h>
#include <CL/cl_layer.h>

#include <algorithm>
#include <cstring>

// Each layer defines it. The loader passes on the calls whose entries stay null.
void intercept(const cl_icd_dispatch& real, cl_icd_dispatch& layer);

// NOLINTBEGIN(misc-definitions-in-headers): a layer is a single file
extern "C" {

cl_int clGetLayerInfo(cl_layer_info what, std::size_t size, void* value, std::size_t* needed) {
  const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
  if (what != CL_LAYER_API_VERSION || (value != nullptr && size < sizeof version))
    return CL_INVALID_VALUE;
  if (value != nullptr) std::memcpy(value, &version, sizeof version);
  if (needed != nullptr) *needed = sizeof version;
  return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint entries, const cl_icd_dispatch* driver, cl_uint* own_entries,
                   const cl_icd_dispatch** layer) {
  static cl_icd_dispatch own{};
  intercept(*driver, own);
  *own_entries = std::min<cl_uint>(entries, sizeof own / sizeof(void*));
  *layer = &own;
  return CL_SUCCESS;
}
}
// NOLINTEND(misc-definitions-in-headers)
