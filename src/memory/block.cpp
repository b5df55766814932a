#include "memory/block.h"

#include "core/profiler.h"

// ViennaCL throws from its destructors if a release fails, as it does once a context is lost.
#define clReleaseMemObject(memory) (gpumat::cl().ReleaseMemObject(memory), CL_SUCCESS)
#include <viennacl/ocl/handle.hpp>

namespace gpumat {

struct Block::Handle : viennacl::ocl::handle<cl_mem> {
  using handle::operator=;
};

Block::Block(Device& device, Index bytes) : handle_(std::make_unique<Handle>()), bytes_(bytes) {
  const PhaseTimer timer(Phase::allocate, bytes);
  *handle_ = create("allocating memory", cl().CreateBuffer, device.context(), CL_MEM_READ_WRITE,
                    bytes, nullptr)
                 .release();
}

Block::~Block() {
  const PhaseTimer timer(Phase::free, bytes_);
  handle_.reset();
}

cl_mem Block::memory() const { return handle_->get(); }

}  // namespace gpumat
