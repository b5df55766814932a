#pragma once

#include "blas/engine.h"
#include "blas/kernel_shapes.h"

namespace gpumat {

// Runs a product with the kernel shape that should be fastest for it, or the next best if the
// device refuses that one. Throws KernelRefused if it refuses them all.
void launch_gemm(GemmKernel kernel, const Product& product);

// Matrix times vector is bound by memory, so one kernel serves both device engines.
void launch_gemv(const Product& product);

}  // namespace gpumat
