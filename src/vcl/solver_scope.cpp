#include "vcl/solver_scope.h"

#include "core/error.h"

namespace gpumat {
namespace {

// ViennaCL pads each vector to a multiple of this.
constexpr Index kViennaPadding = 128;

}  // namespace

SolverScope::SolverScope(const Placement& where) : where_(where) { Block::borrower = this; }

SolverScope::~SolverScope() { Block::borrower = nullptr; }

SolverScope& SolverScope::current() { return *static_cast<SolverScope*>(Block::borrower); }

void SolverScope::check_length(Index length, DType type) {
  const Index most = (Index{1} << 32) / size_of(type) - kViennaPadding;
  if (length <= most) return;
  throw ShapeError(text("The iterative solvers take at most ", most, " unknowns in ", name(type),
                        ", not ", length, ", because ViennaCL counts bytes in 32 bits."));
}

cl_mem SolverScope::lend(const Work& x) {
  holdings_.emplace(x.memory(), Holding{x, 1});
  return x.memory();
}

Work SolverScope::vector_in(cl_mem memory, Index length) const {
  return holdings_.at(memory).work.rows_from(0, length);
}

cl_mem SolverScope::allocate(Index bytes, const void* data) {
  cl_mem memory = lend(Work(where_, ceil_div(bytes, size_of(where_.type)), 1));
  if (data != nullptr) {
    const Layout words = Layout::dense(bytes / size_of(DType::integer), 1);
    device().transfers().upload({const_cast<void*>(data), DType::integer, words}, memory,
                                DType::integer);
  }
  return memory;
}

void SolverScope::retain(cl_mem memory) noexcept {
  if (const auto found = holdings_.find(memory); found != holdings_.end()) found->second.owners++;
}

bool SolverScope::release(cl_mem memory) noexcept {
  const auto found = holdings_.find(memory);
  if (found == holdings_.end()) return false;
  // It leaves the map before it dies, since its Block may then come here too.
  if (--found->second.owners == 0) holdings_.extract(found);
  return true;
}

// ViennaCL's kernels stride over their vectors, so smaller work-groups serve as well.
void SolverScope::launch(cl_kernel kernel, Index items, Index threads) const {
  device().launch(kernel, {std::min(threads, device().group_size()), items / threads}, {}, 0);
}

// The kernels are made at once, since ViennaCL would keep a program whose kernels had failed. They
// last as long as the process, and keep their program alive.
cl_program SolverScope::compile(const char* source) {
  const Owned<cl_program> program =
      device().programs().compiler().compile({"of ViennaCL", source, ""});
  cl_program handle = program.get();
  kernels_.clear();
  for (Owned<cl_kernel>& kernel : Compiler::kernels_of(handle)) {
    kernels_.push_back(kernel.release());
  }
  return handle;
}

cl_uint SolverScope::hand_over_kernels(cl_kernel* kernels) {
  std::copy(kernels_.begin(), kernels_.end(), kernels);
  return static_cast<cl_uint>(kernels_.size());
}

}  // namespace gpumat
