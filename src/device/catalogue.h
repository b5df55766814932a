#pragma once

// What platforms and devices there are, and what they say of themselves.

#include <array>
#include <string>
#include <vector>

#include "core/layout.h"
#include "device/opencl.h"

namespace gpumat {

struct PlatformInfo {
  std::string name, vendor, version, extensions;
};

// Of a GPU. Any other device's is `other`.
enum class Maker : std::uint8_t { nvidia, amd, intel, other };

struct DeviceInfo {
  cl_device_id id;
  int platform_index;  // from 0
  int device_index;    // from 0, within the platform
  std::string name, vendor, extensions;
  // The same in every process: a UUID, a bus address, or else the name and the index.
  std::string identity;
  std::string driver;  // its version
  std::string kind;    // "gpu", "cpu" or "other"
  Maker maker;
  int compute_units;
  int clock_mhz;
  Index max_group_size;
  std::vector<Index> max_item_sizes;
  Index memory;
  Index local_memory;
  Index max_allocation;
  int nvidia_capability;  // 90 for 9.0, and 0 for other makers
  bool available;
  bool has_double;
  bool has_opencl_c_3;
  bool can_round_floats_exactly;  // in division and square roots
  bool shares_host_memory;
  bool is_translated;         // through Direct3D, and so listed again beside its own driver
  bool forgets_flushed_work;  // so that clFinish() does not wait for it
  double seconds_per_tick;    // of the times of events

  bool has_extension(std::string_view extension) const {
    return extensions.find(extension) != std::string::npos;
  }

  // The A100, H100 and B200 generations. On other cards 64-bit tensor cores are no faster than the
  // few plain units.
  bool has_fast_doubles() const {
    return nvidia_capability == 80 || nvidia_capability == 90 || nvidia_capability == 100;
  }

  // Whether three TF32 products outrun one in float. On gaming cards one barely does.
  bool has_fast_tf32() const {
    return nvidia_capability == 80 || nvidia_capability == 90 || nvidia_capability / 10 == 10;
  }

  bool is_hopper() const { return nvidia_capability == 90; }
};

const std::vector<PlatformInfo>& platforms();
const std::vector<DeviceInfo>& device_catalogue();

Owned<cl_context> new_context(const DeviceInfo& device);

// What a discrete card has free now, or all of its memory if its driver cannot tell.
Index free_memory(const DeviceInfo& device);

}  // namespace gpumat
