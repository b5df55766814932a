#include "blas/residue_programs.h"

#include <array>

#include "blas/residue_moduli.h"

namespace gpumat {
namespace {

// What the stand-in loses on a kernel that is bound by memory.
constexpr double kBytesPerLostMicrosecond = 5e5;

const std::array<PlaneKernel, 4>& plane_kernels() {
  static const std::array<PlaneKernel, 4> kernels{{
      {"wgmma",
       [](const DeviceInfo& device) { return device.is_hopper(); },
       {"residue_wgmma.cl"},
       288,
       true},
      {"mma",
       [](const DeviceInfo& device) { return device.nvidia_capability >= 80; },
       {"ptx_copies.cl", "residue_fragments.cl", "residue_mma.cl"},
       256,
       false},
      {"turing",
       [](const DeviceInfo& device) { return device.nvidia_capability >= 75; },
       {"residue_fragments.cl", "residue_turing.cl"},
       256,
       false},
      {"portable",
       [](const DeviceInfo& /*device*/) { return true; },
       {"residue_dot.cl", "residue_portable.cl"},
       0,
       false},
  }};
  return kernels;
}

// Only OpenCL C 3.0 declares the standard's own dot product.
Defines dot_defines(const DeviceInfo& device) {
  Defines defines = Defines().set("CAPABILITY", device.nvidia_capability);
  defines.set("PATCH_COLUMNS", device.maker == Maker::intel ? 2 : 4);  // by its registers
  const bool needs_standard_dot = device.nvidia_capability == 0 && device.has_opencl_c_3 &&
                                  device.has_extension("cl_khr_integer_dot_product");
  return needs_standard_dot ? defines.in_opencl_c_3() : defines;
}

}  // namespace

std::vector<const PlaneKernel*> plane_kernels_for(const Product& product) {
  const std::string& tuned = product.device().tuning().products(product.type()).variant;
  std::vector<const PlaneKernel*> kernels;
  for (const PlaneKernel& kernel : plane_kernels()) {
    if (kernel.runs_on(product.device().info()) && (tuned.empty() || tuned == kernel.name)) {
      kernels.push_back(&kernel);
    }
  }
  return kernels;
}

const PlaneKernel& portable_plane_kernel() { return plane_kernels().back(); }

std::vector<std::string_view> plane_kernel_names(const DeviceInfo& device) {
  std::vector<std::string_view> names;
  for (const PlaneKernel& kernel : plane_kernels()) {
    if (kernel.runs_on(device)) names.push_back(kernel.name);
  }
  return names;
}

ProgramSpec ResiduePrograms::surveying(DType stored) const {
  return {{"residue_common.cl", "residue_survey.cl"}, defines_for(stored)};
}

ProgramSpec ResiduePrograms::making_planes(DType stored) const {
  return {{Source::literal(reducing_tables()), "residue_common.cl", "residue_dot.cl",
           "residue_planes.cl"},
          defines_for(stored)};
}

ProgramSpec ResiduePrograms::multiplying(const PlaneKernel& kernel, PlaneOutput output) const {
  const Device& device = product_.device();
  ProgramSpec program{
      {Source::literal(reducing_tables()), "residue_common.cl", "residue_skeleton.cl"},
      dot_defines(device.info())};
  program.sources.insert(program.sources.end(), kernel.sources.begin(), kernel.sources.end());
  program.defines.set("THREADS", kernel.threads > 0 ? kernel.threads : device.group_size());
  program.defines.set("OUTPUT", static_cast<Index>(output));
  program.defines.set("T", DType::integer).set("T_BYTES", size_of(DType::integer));
  return program;
}

ProgramSpec ResiduePrograms::rebuilding(int moduli) const {
  Defines defines = Defines().set("T", product_.type()).set("T_BYTES", size_of(product_.type()));
  return {{Source::literal(rebuilding_tables()), "residue_common.cl", "residue_rebuild.cl"},
          defines.set("COUNT", moduli).set("SCALES", Index{!product_.is_plain()})};
}

ProgramSpec ResiduePrograms::stand_in(DType stored) const {
  Defines defines =
      defines_for(stored).set("OUTPUT", "output").set("COUNT", "count").set("SCALES", 1);
  if (product_.device().info().has_extension("cl_nv_compiler_options")) defines.lightly_optimised();
  return {{"rolled.cl", Source::literal(reducing_tables()), Source::literal(rebuilding_tables()),
           "residue_common.cl", "residue_dot.cl", "residue_planes.cl", "residue_skeleton.cl",
           "residue_portable.cl", "residue_rebuild.cl", "residue_survey.cl"},
          defines};
}

cl_kernel ResiduePrograms::kernel(const char* name, const ProgramSpec& special, DType stored,
                                  Index bytes) const {
  const double lost = static_cast<double>(bytes) / kBytesPerLostMicrosecond;
  return product_.device().programs().kernel(
      name, product_.lets_stand_in(special, lost) ? stand_in(stored) : special);
}

Defines ResiduePrograms::defines_for(DType stored) const {
  Defines defines = dot_defines(product_.device().info());
  defines.set("S", stored).set("T", product_.type()).set("T_BYTES", size_of(product_.type()));
  return defines.set("THREADS", product_.device().group_size());
}

}  // namespace gpumat
