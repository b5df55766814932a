#pragma once

// What gpuTune() has found to be fastest on a device. The defaults stand until then.

#include <optional>
#include <string>
#include <vector>

#include "core/dtype.h"
#include "core/layout.h"

namespace gpumat {

// One way to build a product kernel. The names are those of inst/kernels/gemm_skeleton.cl.
struct KernelShape {
  Index bm, bn, bk;  // a work-group's zone, and its step along k
  Index pm, pn;      // the patch of one warp (tensor) or work-item (tiled)
  Index stages;      // steps held in local memory
  Index resident;    // work-groups that a compute unit holds at a time
  // TFLOP/s on a large product, with operands that allow 16-byte loads and with ones that do not.
  // Only the ratios between shapes matter.
  double speed = 0, unaligned_speed = 0;
  Index overhead = 64;  // starting a zone and storing it take about as long as this much of k
};

struct ProductTuning {
  std::string engine;                // the first to be offered a large product, unless it is empty
  std::optional<KernelShape> shape;  // joins that engine's table
  std::string variant;               // or which of its kernels to use, if it has several
  double gain = 1;                   // over the best in the table. Infinity leaves no other shape.
};

// What blas/trial.cpp has found for a type.
struct Trial {
  Index side = 0;              // of its matrices. 0 leaves that to the device's size.
  std::optional<double> gain;  // over the native engines, once it has run. 0 for a wrong result.
};

// How inst/kernels/map.cl covers a transposed operand.
struct Squares {
  Index side = 32;
  Index patch_rows = 8;  // of the 32 cells that neighbours take together
};

struct Tuning {
  ProductTuning doubles, floats;
  Trial double_trial, float_trial;
  Squares squares;

  // How many work-groups of one launch may wait for each other, if that is not the usual number.
  std::optional<Index> cooperating_groups;

  ProductTuning& products(DType type) { return type == DType::float64 ? doubles : floats; }
  Trial& trial(DType type) { return type == DType::float64 ? double_trial : float_trial; }
};

}  // namespace gpumat
