// Devices, and waiting for them.

#include "bridge/objects.h"
#include "bridge/session.h"
#include "bridge/warnings.h"
#include "device/system.h"
#include "fuse/expression.h"

using namespace gpumat;
using Rcpp::List;
using Rcpp::Named;

namespace {

void wait_for(Device& device) {
  {
    const OpScope scope("synchronize");
    const PhaseTimer timer(Phase::wait);
    device.finish();
  }
  device.raise_deferred_warnings();
}

}  // namespace

// [[Rcpp::export(rng = false)]]
void cpp_set_installation(const std::string& folder) { Programs::installation = folder; }

// [[Rcpp::export(rng = false)]]
void cpp_set_build_record(const std::string& file) { Programs::record_file = file; }

// The name of the loader's file, and whether it opens.
// [[Rcpp::export(rng = false)]]
SEXP cpp_loader() {
  constexpr auto loader = system::Library::opencl_loader;
  return List::create(Named("file") = std::string(system::file_of(loader)),
                      Named("is_found") = system::open_library(loader) != nullptr);
}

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
          Named("identity") = d.identity, Named("driver") = d.driver, Named("vendor") = d.vendor,
          Named("extensions") = d.extensions, Named("kind") = d.kind,
          Named("compute_units") = d.compute_units, Named("clock_mhz") = d.clock_mhz,
          Named("max_group_size") = number(d.max_group_size),
          Named("max_item_sizes") =
              std::vector<double>(d.max_item_sizes.begin(), d.max_item_sizes.end()),
          Named("memory") = number(d.memory), Named("local_memory") = number(d.local_memory),
          Named("max_allocation") = number(d.max_allocation), Named("available") = d.available,
          Named("has_double") = d.has_double, Named("is_translated") = d.is_translated,
          Named("shares_host_memory") = d.shares_host_memory));
    }
    return all;
  });
}

// Returns while the driver is still at it. The first question of free memory is slow too, so it is
// asked meanwhile.
// [[Rcpp::export(rng = false)]]
SEXP cpp_begin_starting(int context) {
  return guarded([&] { free_memory(device_of_context(context).info()); });
}

// It does not start the device, which would take some of that memory.
// [[Rcpp::export(rng = false)]]
SEXP cpp_free_on_card(int context) {
  return guarded([&] { return number(free_memory(device_catalogue().at(context - 1))); });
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

// Waits for every started device, whatever its state.
// [[Rcpp::export(rng = false)]]
void cpp_drain_devices() {
  for (Device* device : Device::all_started()) device->settle();
}

// [[Rcpp::export(rng = false)]]
int cpp_send_without_delay(int port) { return system::send_without_delay(port); }

// For tests.
// [[Rcpp::export(rng = false)]]
double cpp_set_longest_launch(double seconds) {
  return std::exchange(Device::longest_launch, seconds);
}

// For tests. A negative count restores the usual one.
// [[Rcpp::export(rng = false)]]
void cpp_set_cooperating_groups(int count) {
  for (Device* device : Device::all_started()) {
    device->tuning().cooperating_groups = count < 0 ? std::nullopt : std::optional<Index>(count);
  }
}

// For tests.
// [[Rcpp::export(rng = false)]]
void cpp_set_system_root(const std::string& folder) { system::set_root(folder); }

// For tests.
// [[Rcpp::export(rng = false)]]
void cpp_forget_kernels(int context) { device_of_context(context).programs().forget_all(); }

// For tests.
// [[Rcpp::export(rng = false)]]
bool cpp_is_building(int context) { return device_of_context(context).programs().is_building(); }

// For tests.
// [[Rcpp::export(rng = false)]]
bool cpp_see_handlers(bool sees) { return std::exchange(sees_handlers, sees); }
