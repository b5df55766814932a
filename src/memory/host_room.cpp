#include "memory/host_room.h"

#include "core/error.h"
#include "device/system.h"
#include "memory/allocator.h"

namespace gpumat {
namespace {

// Asking the system takes several file reads, so it waits until this much has been requested.
constexpr Index kBytesBetweenChecks = Index{64} << 20;

// Left for the requests between checks, and for R itself.
constexpr Index kMargin = 2 * kBytesBetweenChecks;

Index unchecked_bytes = 0;

// No system has smaller pages.
constexpr Index kPageBytes = 4096;

struct Unwritten {
  std::weak_ptr<HostMemory> memory;
  Index bytes;
};

// Most have been written since, but only touching them can make sure.
std::vector<Unwritten> maybe_unwritten;

Index unwritten_bytes() {
  const auto is_gone = [](const Unwritten& entry) { return entry.memory.expired(); };
  maybe_unwritten.erase(std::remove_if(maybe_unwritten.begin(), maybe_unwritten.end(), is_gone),
                        maybe_unwritten.end());
  Index total = 0;
  for (const Unwritten& entry : maybe_unwritten) total += entry.bytes;
  return total;
}

void touch_unwritten() {
  for (const auto& [weak, bytes] : std::exchange(maybe_unwritten, {})) {
    const std::shared_ptr<HostMemory> memory = weak.lock();
    if (!memory) continue;
    auto* data = static_cast<volatile char*>(memory->data());
    for (Index at = 0; at < bytes; at += kPageBytes) data[at] = +data[at];
  }
}

Index spare_bytes() { return std::max<Index>(0, system::host_room().available - kMargin); }

}  // namespace

void note_unwritten(const std::shared_ptr<HostMemory>& memory, Index bytes) {
  if (bytes >= kBytesBetweenChecks / 4) maybe_unwritten.push_back({memory, bytes});
}

void reserve_on_host(Index bytes) {
  unchecked_bytes += bytes;
  if (unchecked_bytes < kBytesBetweenChecks) return;
  if (bytes + unwritten_bytes() > spare_bytes()) touch_unwritten();
  // The first collection runs finalizers, and the second frees the vectors that they let go of.
  for (int collections = 0; bytes > spare_bytes(); collections++) {
    if (collections == 2 || bytes > system::host_room().total) {
      const auto requested = static_cast<double>(bytes);
      const auto available = static_cast<double>(spare_bytes());
      throw MemoryError(text("Cannot allocate ", format_bytes(requested),
                             " on the host, which has ", format_bytes(available),
                             " to spare.\nRemove large objects, or use type = \"float\" or smaller "
                             "matrices."),
                        {{"requested", requested}, {"available", available}});
    }
    collect_garbage(Collection::full);
    for (Device* device : Device::all_started()) {
      if (device->info().shares_host_memory && device->works()) Allocator::of(*device).empty_pool();
    }
  }
  unchecked_bytes = 0;
}

}  // namespace gpumat
