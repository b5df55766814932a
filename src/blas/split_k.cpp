#include "blas/split_k.h"

#include "memory/footprint.h"

namespace gpumat {
namespace {

constexpr Index kMaxSplits = 512;

// Few cells cannot keep a device busy either, so several work-items add up each, this many splits
// apiece at least.
constexpr Index kLeastSplitsPerLane = 4;
constexpr Index kMostLanesPerCell = 16;

}  // namespace

Index SplitK::count_for(const Product& product, Index groups, Index wanted, Index least_depth) {
  // A slice of a launch lasts at least as long as one work-group, which has one unit to itself.
  const double in_turn = product.seconds_at_worst() * product.device().info().compute_units;
  wanted = std::max(wanted, static_cast<Index>(in_turn / Device::longest_launch));
  const Index affordable = (product.a.size() + product.b.size()) / product.c.size();
  return std::clamp<Index>(std::min({wanted / groups, product.k() / least_depth, affordable}), 1,
                           kMaxSplits);
}

SplitK::SplitK(const Product& product, Index splits, Index granule)
    : product_(product),
      depth_(ceil_div(product.k(), splits * granule) * granule),
      count_(ceil_div(product.k(), depth_)) {
  if (count_ == 1) return;
  if (Footprint(product.device()).add(product.c.bytes() * count_).fits()) {
    const Placement where{product.device(), product.type(), Home::device};
    parts_.emplace(uninitialised(where, product.c.size(), count_).buffer);
  } else {
    depth_ = product.k();
    count_ = 1;
  }
}

ProgramSpec SplitK::program(const Device& device, DType type) {
  return {{"sum_splits.cl"}, Defines().set("T", type).set("THREADS", device.group_size())};
}

void SplitK::sum_into_result() const {
  if (!parts_) return;
  Device& device = product_.device();
  const Array& c = product_.c;
  const Index threads = device.group_size();
  const Index wanted = std::min({threads * device.groups_to_fill() / c.size(),
                                 count_ / kLeastSplitsPerLane, kMostLanesPerCell, threads});
  const Index lanes = next_power_of_two(std::max<Index>(wanted, 1) + 1) / 2;
  device.launch(device.programs().kernel("sum_splits", program(device, c.type())),
                {threads, ceil_div(c.size(), threads / lanes)},
                {parts_->memory(), count_, static_cast<cl_int>(lanes), c.rows(), c.size(),
                 product_.c_memory, c.layout.offset, c.layout.col_stride,
                 product_.scalar(product_.alpha), product_.scalar(product_.beta)},
                (count_ + 1) * c.bytes());
}

}  // namespace gpumat
