// What the lower layers need of their host, without R. Callers of BLAS hold unprotected R objects
// and may be any thread, so nothing here may touch R's heap.

#include "blas/engine.h"
#include "device/system.h"
#include "memory/host_room.h"

namespace gpumat {
namespace {

class Allocated final : public HostMemory {
 public:
  explicit Allocated(Index bytes) : data_(operator new(bytes)) {
    system::advise_large_pages(data_, bytes);
  }
  ~Allocated() override { operator delete(data_); }
  Allocated(const Allocated&) = delete;
  Allocated& operator=(const Allocated&) = delete;

  void* data() const override { return data_; }
  bool is_borrowed() const override { return false; }

 private:
  void* data_;
};

// A product that the host should do has gone to its own BLAS already.
class NoHostEngine final : public Engine {
 public:
  std::string_view name() const override { return "host"; }
  bool runs_on(const DeviceInfo& /*device*/) const override { return false; }
  bool is_fastest_for(const Product& /*product*/) const override { return false; }
  bool multiply(const Product& /*product*/) const override { return false; }
};

}  // namespace

std::shared_ptr<HostMemory> allocate_on_host(Index bytes) {
  reserve_on_host(bytes);
  auto memory = std::make_shared<Allocated>(bytes);
  note_unwritten(memory, bytes);
  return memory;
}

// Every Buffer goes with its last owner, so there is no garbage.
void collect_garbage(Collection /*depth*/) {}

void forget_copies(const Device& /*device*/) {}

bool is_warning_awaited() { return false; }

const Engine& host_engine() {
  static const NoHostEngine engine;
  return engine;
}

}  // namespace gpumat
