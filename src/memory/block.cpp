#include "memory/block.h"

#include "core/profiler.h"
#include "memory/slabs.h"
#include "memory/viennacl_handle.h"

namespace gpumat {
namespace {

// A smaller block is unlikely to be the one that does not fit, and not worth the wait.
constexpr Index kLeastBytesToClaim = Index{1} << 20;

// Drivers allocate at first use, and some would report a failure only after the operation is over.
void claim(Device& device, cl_mem memory) {
  const cl_int zero = 0;
  const cl_int status = cl().EnqueueWriteBuffer(device.side_queue(), memory, CL_TRUE, 0,
                                                sizeof zero, &zero, 0, nullptr, nullptr);
  check(status == CL_OUT_OF_RESOURCES ? CL_MEM_OBJECT_ALLOCATION_FAILURE : status,
        "allocating memory");
}

}  // namespace

Block::Block(Device& device, Index bytes) : handle_(std::make_unique<Handle>()), bytes_(bytes) {
  const PhaseTimer timer(Phase::allocate, bytes);
  *handle_ = create("allocating memory", cl().CreateBuffer, device.context(), CL_MEM_READ_WRITE,
                    bytes, nullptr)
                 .release();
  if (bytes >= kLeastBytesToClaim && !device.info().shares_host_memory) claim(device, memory());
}

Block::Block(std::shared_ptr<Slab> slab, Index offset, Index bytes)
    : handle_(std::make_unique<Handle>()), bytes_(bytes), slab_(std::move(slab)), offset_(offset) {
  const cl_buffer_region part{static_cast<std::size_t>(offset), static_cast<std::size_t>(bytes)};
  *handle_ = create("allocating memory", cl().CreateSubBuffer, slab_->whole().memory(),
                    CL_MEM_READ_WRITE, CL_BUFFER_CREATE_TYPE_REGION, &part)
                 .release();
  slab_->take(offset, bytes);
}

// The profile counts the driver's allocations, and so not the parts of a slab.
Block::~Block() {
  if (slab_) {
    handle_.reset();
    slab_->give_back(offset_, bytes_);
    return;
  }
  const PhaseTimer timer(Phase::free, bytes_);
  handle_.reset();
}

cl_mem Block::memory() const { return handle_->get(); }

void Block::retain(cl_mem memory) noexcept {
  if (borrower != nullptr) borrower->retain(memory);
}

void Block::release(cl_mem memory) noexcept {
  if (borrower == nullptr || !borrower->release(memory)) cl().ReleaseMemObject(memory);
}

}  // namespace gpumat
