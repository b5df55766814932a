#include "fourier/transform.h"

#include "array/streaming.h"
#include "fourier/launch.h"
#include "fuse/convert.h"
#include "fuse/expression.h"
#include "fuse/reduce.h"
#include "index/selection.h"
#include "memory/footprint.h"

namespace gpumat {
namespace {

// Few lengths are allowed, so that few kernels are built.
Index padded_length(Index length) {
  if (is_smooth(length)) return length;
  const Index eighth = next_power_of_two(2 * length - 1) / 16;
  for (const Index count : {9, 10, 12}) {
    if (count * eighth >= 2 * length - 1) return count * eighth;
  }
  return 16 * eighth;
}

// A length with a large factor becomes a convolution with a chirp (Bluestein, 1970).
class Transform {
 public:
  Transform(const Placement& where, Index length, bool is_inverse)
      : length_(length), padded_(padded_length(length)), is_inverse_(is_inverse) {
    if (padded_ == length) return;
    const Work& chirp = chirp_.emplace(where, padded_, 1);
    where.device.launch_per_item(
        where.device.programs().kernel("chirp", {{"chirp.cl"}, Defines().set("T", where.type)}),
        padded_, {chirp.memory(), padded_, length}, chirp.array().bytes());
    spectrum_ = transformed(chirp, {1, padded_, padded_, padded_}, {});
  }

  // The most that its launches hold at once, for each byte of the input.
  Index bytes_per_byte() const { return chirp_ ? ceil_div(3 * padded_, length_) : 2; }

  Array of(const Array& x, DType type, Index inner) const {
    const Work points = Work::reading(dense_values(x, type), type);
    if (!chirp_) {
      return transformed(points, {inner, length_, length_, length_},
                         {is_inverse_, std::nullopt, std::nullopt, 1, is_inverse_})
          .array();
    }
    // The convolution's sums can be far larger than the transform's own.
    const Index slab = inner * length_;
    const Array slabs = reshaped(points.array(), slab, x.size() / slab);
    const Work sizes = Work::reading(reduce("max", map("Mod", {slabs}, slabs), Along::cols, true),
                                     part_type(type));
    const Work product = transformed(points, {inner, length_, padded_, padded_},
                                     {is_inverse_, chirp_, spectrum_, 1, false, sizes});
    const double scale = 1 / static_cast<double>(padded_);
    return transformed(product, {inner, padded_, padded_, length_},
                       {true, std::nullopt, chirp_, scale, !is_inverse_, sizes})
        .array();
  }

 private:
  Index length_, padded_;
  bool is_inverse_;
  std::optional<Work> chirp_, spectrum_;
};

// A tile is some whole slabs of inner x length cells, or else some rows of one.
Array transformed_in_tiles(const Transform& transform, const Array& x, const Placement& where,
                           Index inner, Index length) {
  const Array columns =
      reshaped(x, inner == 1 ? length : inner, x.size() / (inner == 1 ? length : inner));
  evaluate_unless_streamed(columns);
  Pipeline pipeline(where.device, {columns});
  const Index bytes = 2 * Pipeline::bytes_per_cell(columns, where.type) +
                      (2 + transform.bytes_per_byte()) * size_of(where.type);
  const Index lines = std::max<Index>(1, pipeline.cells_per_tile(bytes) / length);
  const Array result = uninitialised_on_host(where, columns.rows(), columns.cols());
  const Pieces pieces(Layout::dense(inner, x.size() / inner / length), lines);
  Progress progress("transforming", pieces.count());
  pipeline.run(pieces.count(), progress, [&](Index number) {
    const Region part = pieces.region(number);
    const Region cells = inner == 1
                             ? Region{0, part.col, length, part.cols}
                             : Region{part.row, part.col * length, part.rows, part.cols * length};
    return [&, part, cells, tile = pipeline.fetch(columns.block(cells), where.type)] {
      pipeline.deliver(reshaped(transform.of(tile, where.type, part.rows), cells.rows, cells.cols),
                       result.block(cells));
    };
  });
  return reshaped(result, x.size(), 1);
}

}  // namespace

Array fourier_transform(const Array& x, Index inner, Index length, bool is_inverse) {
  const OpScope scope("fft");
  const Placement where{x.device(), x.device().supported(complex_type(x.type())), x.home()};
  if (length <= 1 || x.size() == 0) return reshaped(converted(x, where), x.size(), 1);
  const Transform transform(where, length, is_inverse);
  const Array points = x.type() == where.type ? reshaped(x, x.size(), 1) : widened(x, where);
  Footprint footprint(where.device);
  footprint.add(*points.buffer).add(points.bytes());
  footprint.add((transform.bytes_per_byte() - 1) * points.bytes());
  return footprint.fits() ? transform.of(points, where.type, inner)
                          : transformed_in_tiles(transform, x, where, inner, length);
}

}  // namespace gpumat
