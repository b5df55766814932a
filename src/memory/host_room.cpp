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

Index spare_bytes() { return std::max<Index>(0, system::host_room().available - kMargin); }

}  // namespace

void reserve_on_host(Index bytes) {
  unchecked_bytes += bytes;
  if (unchecked_bytes < kBytesBetweenChecks) return;
  // The first collection runs finalizers, and the second frees the vectors that they let go of.
  for (int collections = 0; bytes > spare_bytes(); collections++) {
    if (collections == 2) {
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
