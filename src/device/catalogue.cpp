#include "device/catalogue.h"

#include <iomanip>
#include <optional>

#include "core/error.h"
#include "device/system.h"

namespace gpumat {
namespace {

// Extension queries, which not every set of headers defines.
constexpr cl_device_info kNvidiaCapabilityMajor = 0x4000;
constexpr cl_device_info kNvidiaCapabilityMinor = 0x4001;
constexpr cl_device_info kAmdFreeKibibytes = 0x4039;
constexpr cl_device_info kAmdTopology = 0x4037;
constexpr cl_device_info kUuid = 0x106A;
constexpr cl_device_info kPciBusInfo = 0x410F;

// Zero if the driver does not know the query.
template <class T>
T query(cl_device_id device, cl_device_info what) {
  T answer{};
  if (cl().GetDeviceInfo(device, what, sizeof answer, &answer, nullptr) != CL_SUCCESS) return T{};
  return answer;
}

std::string kind_of(cl_device_type type) {
  if ((type & CL_DEVICE_TYPE_GPU) != 0) return "gpu";
  return (type & CL_DEVICE_TYPE_CPU) != 0 ? "cpu" : "other";
}

Maker maker_of(cl_uint pci_vendor) {
  switch (pci_vendor) {
    case 0x10DE: return Maker::nvidia;
    case 0x1002: return Maker::amd;
    case 0x8086: return Maker::intel;
    default: return Maker::other;
  }
}

std::vector<Index> max_item_sizes(cl_device_id id) {
  std::vector<std::size_t> sizes(query<cl_uint>(id, CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS));
  cl().GetDeviceInfo(id, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizes.size() * sizeof(std::size_t),
                     sizes.data(), nullptr);
  return {sizes.begin(), sizes.end()};
}

std::string in_hex(unsigned value, int digits) {
  return text(std::hex, std::setfill('0'), std::setw(digits), value);
}

std::string bus_address(unsigned domain, unsigned bus, unsigned slot, unsigned function) {
  return text("PCI-", in_hex(domain, 4), ":", in_hex(bus, 2), ":", in_hex(slot, 2), ".", function);
}

// A UUID comes first, because the partitions of one card share its address.
std::string identity_of(const DeviceInfo& device) {
  using Uuid = std::array<unsigned char, 16>;
  if (const auto bytes = query<Uuid>(device.id, kUuid); bytes != Uuid{}) {
    std::string uuid = "GPU";
    for (std::size_t i = 0; i < bytes.size(); i++) {
      if (i == 0 || i == 4 || i == 6 || i == 8 || i == 10) uuid += '-';
      uuid += in_hex(bytes[i], 2);
    }
    return uuid;
  }
  if (device.has_extension("cl_khr_pci_bus_info")) {
    const auto [domain, bus, slot, function] =
        query<std::array<cl_uint, 4>>(device.id, kPciBusInfo);
    return bus_address(domain, bus, slot, function);
  }
  if (device.has_extension("cl_amd_device_attribute_query")) {
    const auto topology = query<std::array<unsigned char, 24>>(device.id, kAmdTopology);
    return bus_address(0, topology[21], topology[22], topology[23]);
  }
  return text(device.name, " ", device.device_index + 1);
}

DeviceInfo describe(cl_device_id id, int platform_index, int device_index) {
  DeviceInfo device{};
  device.id = id;
  device.platform_index = platform_index;
  device.device_index = device_index;
  device.name = query_text(cl().GetDeviceInfo, id, CL_DEVICE_NAME);
  device.vendor = query_text(cl().GetDeviceInfo, id, CL_DEVICE_VENDOR);
  device.extensions = query_text(cl().GetDeviceInfo, id, CL_DEVICE_EXTENSIONS);
  device.identity = identity_of(device);
  device.driver = query_text(cl().GetDeviceInfo, id, CL_DRIVER_VERSION);
  device.kind = kind_of(query<cl_device_type>(id, CL_DEVICE_TYPE));
  device.maker = maker_of(device.kind == "gpu" ? query<cl_uint>(id, CL_DEVICE_VENDOR_ID) : 0);
  device.compute_units = std::max(1, query<int>(id, CL_DEVICE_MAX_COMPUTE_UNITS));
  device.clock_mhz = query<int>(id, CL_DEVICE_MAX_CLOCK_FREQUENCY);
  device.max_group_size = static_cast<Index>(query<std::size_t>(id, CL_DEVICE_MAX_WORK_GROUP_SIZE));
  device.max_item_sizes = max_item_sizes(id);
  device.memory = query<Index>(id, CL_DEVICE_GLOBAL_MEM_SIZE);
  device.local_memory = query<Index>(id, CL_DEVICE_LOCAL_MEM_SIZE);
  device.max_allocation = query<Index>(id, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
  device.available = query<cl_bool>(id, CL_DEVICE_AVAILABLE) != 0;
  device.has_double = device.has_extension("cl_khr_fp64");
  device.has_opencl_c_3 = query_text(cl().GetDeviceInfo, id, CL_DEVICE_VERSION) >= "OpenCL 3";
  device.can_round_floats_exactly = (query<cl_device_fp_config>(id, CL_DEVICE_SINGLE_FP_CONFIG) &
                                     CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0;
  device.shares_host_memory =
      device.kind == "cpu" || query<cl_bool>(id, CL_DEVICE_HOST_UNIFIED_MEMORY) != 0;
  device.is_translated = platforms().at(platform_index).name == "OpenCLOn12";
  device.forgets_flushed_work = platforms().at(platform_index).name == "rusticl";  // in Mesa 22
  // Apple's own chips count their 24 MHz clock, and not nanoseconds.
  device.seconds_per_tick = device.name.rfind("Apple", 0) == 0 ? 1 / 24e6 : 1e-9;
  if (device.has_extension("cl_nv_device_attribute_query")) {
    device.nvidia_capability =
        10 * query<int>(id, kNvidiaCapabilityMajor) + query<int>(id, kNvidiaCapabilityMinor);
  }
  return device;
}

// AMD's address lacks the PCI domain, so two cards of one platform may report the same.
DeviceInfo told_apart(DeviceInfo device, const std::vector<DeviceInfo>& earlier) {
  const auto twins = std::count_if(earlier.begin(), earlier.end(), [&](const DeviceInfo& other) {
    return other.platform_index == device.platform_index &&
           other.identity.rfind(device.identity, 0) == 0;
  });
  if (twins > 0) device.identity += text(" ", twins + 1);
  return device;
}

std::vector<cl_device_id> device_ids(cl_platform_id platform) {
  cl_uint count = 0;
  if (cl().GetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count) != CL_SUCCESS) return {};
  std::vector<cl_device_id> ids(count);
  check(cl().GetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, ids.data(), nullptr),
        "listing devices");
  return ids;
}

// Through NVML, which comes with the driver. Its functions return 0 on success.
std::optional<Index> nvidia_free_memory(const std::string& uuid) {
  struct Memory {
    Index total, free, used;
  };
  void* nvml = system::open_library(system::Library::nvidia_management);
  auto* start = system::find_function<int()>(nvml, "nvmlInit_v2");
  auto* find = system::find_function<int(const char*, void**)>(nvml, "nvmlDeviceGetHandleByUUID");
  auto* measure = system::find_function<int(void*, Memory*)>(nvml, "nvmlDeviceGetMemoryInfo");
  if (start == nullptr || find == nullptr || measure == nullptr || start() != 0) return {};
  void* card = nullptr;
  Memory memory{};
  if (find(uuid.c_str(), &card) != 0 || measure(card, &memory) != 0) return {};
  return memory.free;
}

}  // namespace

const std::vector<PlatformInfo>& platforms() {
  static const std::vector<PlatformInfo> all = [] {
    std::vector<PlatformInfo> found;
    for (cl_platform_id id : platform_ids()) {
      const auto ask = [id](cl_platform_info what) {
        return query_text(cl().GetPlatformInfo, id, what);
      };
      found.push_back({ask(CL_PLATFORM_NAME), ask(CL_PLATFORM_VENDOR), ask(CL_PLATFORM_VERSION),
                       ask(CL_PLATFORM_EXTENSIONS)});
    }
    return found;
  }();
  return all;
}

const std::vector<DeviceInfo>& device_catalogue() {
  static const std::vector<DeviceInfo> all = [] {
    std::vector<DeviceInfo> found;
    int platform_index = 0;
    for (cl_platform_id platform : platform_ids()) {
      int device_index = 0;
      for (cl_device_id id : device_ids(platform)) {
        found.push_back(told_apart(describe(id, platform_index, device_index++), found));
      }
      platform_index++;
    }
    return found;
  }();
  return all;
}

Owned<cl_context> new_context(const DeviceInfo& device) {
  return create("starting the device", cl().CreateContext, nullptr, 1, &device.id, nullptr,
                nullptr);
}

Index free_memory(const DeviceInfo& device) {
  if (device.nvidia_capability > 0) {
    // A partition may be told what its whole card has.
    return std::min(device.memory, nvidia_free_memory(device.identity).value_or(device.memory));
  }
  if (device.has_extension("cl_amd_device_attribute_query")) {
    const std::size_t free = query<std::array<std::size_t, 4>>(device.id, kAmdFreeKibibytes)[0];
    if (free > 0) return std::min(device.memory, static_cast<Index>(free) * 1024);
  }
  return device.memory;
}

}  // namespace gpumat
