#include "nn/convolution.h"

#include "blas/engine.h"
#include "fuse/convert.h"

namespace gpumat {
namespace {

enum class Goal : std::uint8_t { output, data, filter };

// The same memory under other dimensions.
Work seen_as(const Work& dense, Index rows, Index cols) {
  return dense.with(reshaped(dense.array(), rows, cols).layout);
}

// The patches of a batch, as inst/kernels/patches.cl lays them out for this goal, times `b`.
Work patches_times(const Work& batch, const Work& b, Index lines, const Windows& windows, Goal goal,
                   const Placement& where) {
  const Index images = batch.rows();
  const Gathering gathering{{"windows.cl", "patches.cl"},
                            Defines()
                                .set("FOR_DATA", Index{goal == Goal::data})
                                .set("FOR_FILTER", Index{goal == Goal::filter}),
                            windows.arguments(images)};
  Layout patches{lines, b.rows(), 1, images, batch.layout().offset};
  if (goal == Goal::filter) std::swap(patches.row_stride, patches.col_stride);
  Work c(where, lines, b.cols());
  tiled_engine().multiply({batch.with(patches).array(), b.array(), c.array(), batch.memory(),
                           b.memory(), c.memory(), false, 1, 0, &gathering});
  return c;
}

Work dense_filter(const Array& filter, DType type) {
  return Work::reading(filter.layout.is_dense() ? filter : copied(filter), type);
}

}  // namespace

Array convolve(const Array& x, const Array& filter, const Windows& windows,
               const Placement& where) {
  const OpScope scope("conv2d", "tiled");
  const Work weights = dense_filter(filter, where.type).transposed();
  const Index cols = filter.rows() * windows.out_pixels();
  return for_each_image({x}, where, cols, [&](const std::vector<Work>& batches) {
    const Index images = batches[0].rows();
    const Work y = patches_times(batches[0], weights, images * windows.out_pixels(), windows,
                                 Goal::output, where);
    return reshaped(y.array(), images, cols);
  });
}

Array data_gradient(const Array& filter, const Array& gradient, const Windows& windows,
                    const Placement& where) {
  const OpScope scope("conv2dBackwardData", "tiled");
  const Work weights =
      seen_as(dense_filter(filter, where.type), filter.rows() * windows.taps(), windows.channels);
  Windows backwards = windows;
  backwards.channels = filter.rows();
  const Index cols = windows.channels * windows.pixels();
  return for_each_image({gradient}, where, cols, [&](const std::vector<Work>& batches) {
    const Index images = batches[0].rows();
    const Work x =
        patches_times(batches[0], weights, images * windows.pixels(), backwards, Goal::data, where);
    return reshaped(x.array(), images, cols);
  });
}

Array filter_gradient(const Array& x, const Array& gradient, const Windows& windows,
                      const Placement& where) {
  const OpScope scope("conv2dBackwardFilter", "tiled");
  const Index taps = windows.channels * windows.taps();
  const Index filters = gradient.cols() / windows.out_pixels();
  const auto of_some = [&](const std::vector<Work>& batches) {
    const Work by_place = seen_as(batches[1], batches[1].rows() * windows.out_pixels(), filters);
    return patches_times(batches[0], by_place, taps, windows, Goal::filter, where).array();
  };
  return sum_over_images({x, gradient}, where, taps, filters, of_some).transposed();
}

}  // namespace gpumat
