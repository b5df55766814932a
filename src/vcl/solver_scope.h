#pragma once

#include <unordered_map>

#include "work/work.h"

namespace gpumat {

// While one exists ViennaCL may run. Its temporaries come from the allocator, its kernels go
// through the profiler, and its failures are our errors. All of its objects must die first.
class SolverScope final : public Borrower {
 public:
  explicit SolverScope(const Placement& where);
  ~SolverScope();
  SolverScope(const SolverScope&) = delete;
  SolverScope& operator=(const SolverScope&) = delete;

  static SolverScope& current();

  // Refuses a vector whose size in bytes ViennaCL would cut to 32 bits.
  static void check_length(Index length, DType type);

  Device& device() const { return where_.device; }

  // Lets ViennaCL see memory of ours.
  cl_mem lend(const Work& x);

  // The first elements of memory that was lent or allocated.
  Work vector_in(cl_mem memory, Index length) const;

  // These stand in for OpenCL's functions.
  cl_mem allocate(Index bytes, const void* data);
  void retain(cl_mem memory) noexcept override;
  bool release(cl_mem memory) noexcept override;
  void launch(cl_kernel kernel, Index items, Index threads) const;
  cl_program compile(const char* source);
  cl_uint hand_over_kernels(cl_kernel* kernels);

 private:
  struct Holding {
    Work work;
    int owners;
  };

  const Placement where_;
  std::unordered_map<cl_mem, Holding> holdings_;
  std::vector<cl_kernel> kernels_;
};

}  // namespace gpumat
