#pragma once

// ViennaCL's counted handles, with their calls pointed at the driver that was opened at run time.
// It comes before any other header of ViennaCL's, so that all of gpumat sees one definition.

#include <iostream>

#include "memory/block.h"

#define VIENNACL_WITH_OPENCL

#define clRetainMemObject(memory) (gpumat::Block::retain(memory), CL_SUCCESS)
#define clReleaseMemObject(memory) (gpumat::Block::release(memory), CL_SUCCESS)

// These objects last as long as the process. ViennaCL would release them after the driver is gone.
#define clRetainCommandQueue(object) CL_SUCCESS
#define clRetainContext(object) CL_SUCCESS
#define clRetainKernel(object) CL_SUCCESS
#define clRetainProgram(object) CL_SUCCESS
#define clReleaseCommandQueue(object) CL_SUCCESS
#define clReleaseContext(object) CL_SUCCESS
#define clReleaseKernel(object) CL_SUCCESS
#define clReleaseProgram(object) CL_SUCCESS

// What ViennaCL prints goes nowhere. RViennaCL's copy includes all of Rcpp to print, so its guard
// is set here.
#define Rcpp_hpp
namespace viennacl {
namespace Rcpp {
inline ::std::ostream Rcout(nullptr), Rcerr(nullptr);
}
namespace std {
using namespace ::std;
inline ostream cout(nullptr), cerr(nullptr);
}  // namespace std
}  // namespace viennacl

#include <viennacl/ocl/handle.hpp>
