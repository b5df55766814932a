#pragma once

// The residue engine's programs. One that is quick to build stands in for all of them, and since
// their arithmetic is exact it gives the same bits.

#include "blas/engine.h"

namespace gpumat {

// As in residue_skeleton.cl.
enum class PlaneOutput : std::uint8_t { residues, sums, least };

struct PlaneKernel {
  std::string_view name;
  bool (*runs_on)(const DeviceInfo&);
  std::vector<Source> sources;
  Index threads;       // 0 for the device's usual number
  bool is_persistent;  // with one work-group for each compute unit
};

// The one that tuning chose, or else all that run on the device, fastest first.
std::vector<const PlaneKernel*> plane_kernels_for(const Product& product);
const PlaneKernel& portable_plane_kernel();

// The kernels for multiplying planes that a device may have, fastest first.
std::vector<std::string_view> plane_kernel_names(const DeviceInfo& device);

class ResiduePrograms {
 public:
  explicit ResiduePrograms(const Product& product) : product_(product) {}

  // `stored` is the type of the operand.
  ProgramSpec surveying(DType stored) const;
  ProgramSpec making_planes(DType stored) const;
  ProgramSpec multiplying(const PlaneKernel& kernel, PlaneOutput output) const;
  ProgramSpec rebuilding(int moduli) const;
  ProgramSpec stand_in(DType stored) const;

  // A kernel of `special`, or of the stand-in while that may serve.
  cl_kernel kernel(const char* name, const ProgramSpec& special, DType stored, Index bytes) const;

 private:
  Defines defines_for(DType stored) const;

  const Product& product_;
};

}  // namespace gpumat
