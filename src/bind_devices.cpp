// Devices and their memory.

#include "core/profiler.h"
#include "device/system.h"
#include "fuse/expression.h"
#include "r_objects.h"
#include "r_session.h"

using namespace gpumat;
using Rcpp::List;
using Rcpp::Named;

namespace {

// R has no 64-bit integers.
double number(Index value) { return static_cast<double>(value); }

Allocator& allocator_of(int context) { return Allocator::of(device_of_context(context)); }

void wait_for(Device& device) {
  device.finish();
  device.warn_of_cautions();
}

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
      all.push_back(List::create(Named("name") = platform.name, Named("vendor") = platform.vendor,
                                 Named("version") = platform.version,
                                 Named("extensions") = platform.extensions));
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
          Named("platform_index") = d.platform_index + 1,
          Named("device_index") = d.device_index + 1, Named("name") = d.name,
          Named("vendor") = d.vendor, Named("extensions") = d.extensions, Named("kind") = d.kind,
          Named("compute_units") = d.compute_units, Named("clock_mhz") = d.clock_mhz,
          Named("max_group_size") = number(d.max_group_size),
          Named("max_item_sizes") =
              std::vector<double>(d.max_item_sizes.begin(), d.max_item_sizes.end()),
          Named("memory") = number(d.memory), Named("local_memory") = number(d.local_memory),
          Named("max_allocation") = number(d.max_allocation), Named("available") = d.available,
          Named("has_double") = d.has_double, Named("shares_host_memory") = d.shares_host_memory));
    }
    return all;
  });
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_evaluate(SEXP object) {
  return guarded([&] {
    const Array x = array_of(object);
    evaluate(x);
    wait_for(x.device());
  });
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_synchronize(int context) {
  return guarded([&] {
    evaluate_unconsumed(device_of_context(context));
    wait_for(device_of_context(context));
  });
}

// [[Rcpp::export(rng = false)]]
void cpp_drain_devices() { Device::drain_all(); }

// [[Rcpp::export(rng = false)]]
SEXP cpp_memory(int context) {
  return guarded([&] {
    const MemoryStats stats = allocator_of(context).stats();
    return List::create(Named("budget") = number(stats.budget), Named("used") = number(stats.used),
                        Named("pooled") = number(stats.pooled), Named("peak") = number(stats.peak),
                        Named("host") = number(stats.host),
                        Named("minor_collections") = number(stats.minor_collections),
                        Named("full_collections") = number(stats.full_collections));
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
