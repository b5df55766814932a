// The budget, and what holds memory.

#include <unordered_set>

#include "bridge/handles.h"
#include "bridge/session.h"
#include "device/system.h"

using namespace gpumat;
using Rcpp::List;
using Rcpp::Named;

namespace {

Allocator& allocator_of(int context) { return Allocator::of(device_of_context(context)); }

// One object for each buffer that holds values, largest first.
std::vector<Held> largest_holders(const Device& device, std::size_t most) {
  std::vector<Held> holders;
  std::unordered_set<const Buffer*> seen;
  for_each_held([&](const Held& held) {
    const Buffer* buffer = held.variable ? held.variable->buffer.get() : nullptr;
    if (buffer != nullptr && &buffer->device() == &device &&
        (buffer->is_on_device() || buffer->host_copy()) && seen.insert(buffer).second) {
      holders.push_back({held.variable, held.variable->parent.value_or(held.window)});
    }
  });
  std::stable_sort(holders.begin(), holders.end(), [](const Held& a, const Held& b) {
    return a.variable->buffer->bytes() > b.variable->buffer->bytes();
  });
  holders.resize(std::min(holders.size(), most));
  return holders;
}

}  // namespace

// [[Rcpp::export(rng = false)]]
SEXP cpp_memory(int context) {
  return guarded([&] {
    const Allocator& a = allocator_of(context);
    return List::create(Named("budget") = number(a.budget()), Named("used") = number(a.used()),
                        Named("pooled") = number(a.pooled()), Named("peak") = number(a.peak()),
                        Named("host") = number(a.holdings.host),
                        Named("minor_collections") = number(a.collector.minor_count()),
                        Named("full_collections") = number(a.collector.full_count()),
                        Named("spills") = number(a.holdings.spills),
                        Named("spilled") = number(a.holdings.spilled));
  });
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_largest_holders(int context, int most) {
  return guarded([&] {
    std::vector<std::string> family, type, place;
    std::vector<double> rows, cols, bytes;
    for (const Held& held : largest_holders(device_of_context(context), most)) {
      const Window& window = held.window;
      const Buffer& buffer = *held.variable->buffer;
      family.push_back(text(buffer.home() == Home::host ? "gpu" : "vcl",
                            window.rank == Rank::matrix ? "Matrix" : "Vector"));
      type.emplace_back(name(buffer.type()));
      place.emplace_back(!buffer.is_on_device() ? "host" : buffer.host_copy() ? "both" : "device");
      rows.push_back(number(window.layout.rows));
      cols.push_back(number(window.layout.cols));
      bytes.push_back(number(buffer.bytes()));
    }
    return List::create(Named("class") = family, Named("type") = type, Named("rows") = rows,
                        Named("cols") = cols, Named("bytes") = bytes, Named("place") = place);
  });
}

// What could be had now without reclaiming anything but the pool.
// [[Rcpp::export(rng = false)]]
SEXP cpp_free_memory(int context) {
  return guarded([&] {
    const Allocator& a = allocator_of(context);
    const Index card = free_memory(a.device().info()) + a.pooled();
    return Rcpp::NumericVector::create(
        Named("device") = number(std::min(a.usable() - a.used(), card)),
        Named("host") = number(system::host_room().available));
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

// Like cpp_release(), but it leaves the memory in the pool.
// [[Rcpp::export(rng = false)]]
SEXP cpp_discard(SEXP object) {
  return guarded([&] { take_buffer(object); });
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_empty_pools() {
  return guarded([] {
    for (Device* device : Device::all_started()) Allocator::of(*device).empty_pool();
  });
}

// For tests.
// [[Rcpp::export(rng = false)]]
void cpp_poison_blocks(bool on) { Allocator::poisons_blocks = on; }

// For tests.
// [[Rcpp::export(rng = false)]]
void cpp_force_slabs(bool on) { Slabs::are_forced = on; }

// Refuses a matrix like `object` that nothing could hold, before the work that leads to it.
// [[Rcpp::export(rng = false)]]
SEXP cpp_check_possible(SEXP object, int rows, int cols) {
  return guarded([&] {
    const Array like = array_of(object);
    Allocator::of(like.device()).check_possible(rows, cols, like.type());
  });
}
