#pragma once

#include "blas/engine.h"

namespace gpumat {

// The values that gpuTune() combines into kernel shapes. The largest zones come first, since they
// win most often and time may run out.
struct ShapeGrid {
  std::vector<Index> sides, pm, pn, bk, stages;
};

// A kernel on inst/kernels/gemm_skeleton.cl.
struct GemmKernel {
  std::vector<Source> sources;
  Index items_per_patch;
  std::vector<KernelShape> doubles, floats;  // fastest first
  ShapeGrid grid;
  Index stand_in_cells;      // the first shape with no more is quick to build
  bool widens_apart;         // one operand's loads, even if the other's cannot be
  bool sums_floats_by_step;  // so that their rounding depends on its length

  Index threads(const KernelShape& shape) const {
    return shape.bm / shape.pm * (shape.bn / shape.pn) * items_per_patch;
  }
};

// An engine that is such a kernel.
class GemmEngine : public Engine {
 public:
  std::vector<KernelShape> shapes(const DeviceInfo& device, DType type) const final;
  std::vector<Candidate> candidates(const DeviceInfo& device) const final;
  void foresee(const Product& product) const override;

 protected:
  explicit GemmEngine(GemmKernel kernel) : kernel_(std::move(kernel)) {}
  ~GemmEngine() = default;

  // Throws KernelRefused if the device refuses every shape.
  void launch(const Product& product) const;

 private:
  std::vector<KernelShape> tuned_shapes(const Product& product) const;

  GemmKernel kernel_;
};

// Runs a product with the shape that should be fastest for it, or the next best if the device
// refuses that one.
void launch_gemm(const GemmKernel& kernel, const std::vector<KernelShape>& shapes,
                 const Product& product);

void foresee_gemm(const GemmKernel& kernel, const std::vector<KernelShape>& shapes,
                  const Product& product);

// Matrix times column is bound by memory, so one kernel serves all of these engines.
void launch_gemv(const Product& product);
ProgramSpec gemv_program(const Product& product);

}  // namespace gpumat
