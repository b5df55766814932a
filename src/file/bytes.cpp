#include "file/bytes.h"

namespace gpumat {
namespace {

class MemoryBytes final : public Bytes {
 public:
  explicit MemoryBytes(std::shared_ptr<HostMemory> memory) : memory_(std::move(memory)) {}

  Reader reader() const override {
    const auto* from = static_cast<const char*>(memory_->data());
    return [from, alive = memory_](Index at, char* to, Index count) {
      std::copy_n(from + at, count, to);
    };
  }

 private:
  std::shared_ptr<HostMemory> memory_;
};

}  // namespace

std::shared_ptr<Bytes> bytes_in_memory(std::shared_ptr<HostMemory> memory) {
  return std::make_shared<MemoryBytes>(std::move(memory));
}

}  // namespace gpumat
