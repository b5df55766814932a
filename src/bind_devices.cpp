// Devices, their memory and the profiler.

#include "core/profiler.h"
#include "device/system.h"
#include "r_objects.h"
#include "r_session.h"

using namespace gpumat;
using Rcpp::_;
using Rcpp::List;

namespace {

// R has no 64-bit integers.
double number(Index value) { return static_cast<double>(value); }

Allocator& allocator_of(int context) { return Allocator::of(device_of_context(context)); }

}  // namespace

// [[Rcpp::export(rng = false)]]
void cpp_set_kernel_directory(const std::string& path) { Programs::set_directory(path); }

// [[Rcpp::export(rng = false)]]
std::string cpp_driver_advice() { return std::string(system::driver_advice()); }

// [[Rcpp::export(rng = false)]]
SEXP cpp_platforms() {
  return guarded([] {
    List all;
    for (const PlatformInfo& platform : platforms()) {
      all.push_back(List::create(_["name"] = platform.name, _["vendor"] = platform.vendor,
                                 _["version"] = platform.version,
                                 _["extensions"] = platform.extensions));
    }
    return all;
  });
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_devices() {
  return guarded([] {
    List all;
    for (const DeviceInfo& d : device_catalogue()) {
      all.push_back(List::create(
          _["platform_index"] = d.platform_index + 1, _["device_index"] = d.device_index + 1,
          _["name"] = d.name, _["vendor"] = d.vendor, _["extensions"] = d.extensions,
          _["kind"] = d.kind, _["compute_units"] = d.compute_units, _["clock_mhz"] = d.clock_mhz,
          _["max_group_size"] = number(d.max_group_size),
          _["max_item_sizes"] =
              std::vector<double>(d.max_item_sizes.begin(), d.max_item_sizes.end()),
          _["memory"] = number(d.memory), _["local_memory"] = number(d.local_memory),
          _["max_allocation"] = number(d.max_allocation), _["available"] = d.available,
          _["has_double"] = d.has_double, _["shares_host_memory"] = d.shares_host_memory));
    }
    return all;
  });
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_synchronize(int context) {
  return guarded([&] { device_of_context(context).finish(); });
}

// [[Rcpp::export(rng = false)]]
void cpp_drain_devices() { Device::drain_all(); }

// [[Rcpp::export(rng = false)]]
SEXP cpp_memory(int context) {
  return guarded([&] {
    const MemoryStats stats = allocator_of(context).stats();
    return List::create(_["budget"] = number(stats.budget), _["used"] = number(stats.used),
                        _["pooled"] = number(stats.pooled), _["peak"] = number(stats.peak),
                        _["host"] = number(stats.host),
                        _["minor_collections"] = number(stats.minor_collections),
                        _["full_collections"] = number(stats.full_collections));
  });
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_largest_block(int context) {
  return guarded([&] { return number(allocator_of(context).largest_block()); });
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_set_budget(int context, double bytes) {
  return guarded([&] {
    const OpScope scope("limit");
    allocator_of(context).set_budget(static_cast<Index>(bytes));
  });
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_release(SEXP object) {
  return guarded([&] {
    const OpScope scope("release");
    release_now(take_buffer(object));
  });
}

// [[Rcpp::export(rng = false)]]
void cpp_start_profile() { profiler::start(); }

// [[Rcpp::export(rng = false)]]
SEXP cpp_stop_profile() {
  std::vector<std::string> op, phase, engine;
  std::vector<double> calls, seconds, bytes;
  for (const ProfileRow& row : profiler::stop()) {
    op.push_back(row.op);
    phase.emplace_back(name(row.phase));
    engine.push_back(row.engine);
    calls.push_back(number(row.calls));
    seconds.push_back(row.seconds);
    bytes.push_back(number(row.bytes));
  }
  return List::create(_["op"] = op, _["phase"] = phase, _["engine"] = engine, _["calls"] = calls,
                      _["seconds"] = seconds, _["bytes"] = bytes);
}
