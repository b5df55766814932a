#pragma once

#include <unordered_map>

#include "linalg/work.h"

namespace gpumat {

// While one exists ViennaCL may run. Its temporaries come from the allocator, its kernels go
// through the profiler, and its failures are our errors. All of its objects must die first.
class Tenancy {
 public:
  explicit Tenancy(const Placement& where);
  ~Tenancy();
  Tenancy(const Tenancy&) = delete;
  Tenancy& operator=(const Tenancy&) = delete;

  static Tenancy& current();

  // Refuses a vector whose size in bytes ViennaCL would cut to 32 bits.
  static void check_length(Index length, DType type);

  Device& device() const { return where_.device; }

  // Lets ViennaCL see memory of ours.
  cl_mem lend(const Work& x);

  // The first elements of memory that was lent or allocated.
  Work vector_in(cl_mem memory, Index length) const;

  // These stand in for OpenCL's functions.
  cl_mem allocate(Index bytes, const void* data);
  void retain(cl_mem memory) noexcept;
  void release(cl_mem memory) noexcept;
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
