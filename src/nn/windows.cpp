#include "nn/windows.h"

#include <climits>

#include "array/pipeline.h"
#include "fuse/expression.h"
#include "memory/footprint.h"

namespace gpumat {
namespace {

// The batches of one operation, whose result has `own_cols` cells for each image.
class Batches {
 public:
  Batches(const std::vector<Array>& all, const Placement& where, Index own_cols)
      : all_(all),
        where_(where),
        images_(all.at(0).rows()),
        widest_(own_cols),
        total_cols_(own_cols) {
    for (const Array& x : all) {
      evaluate(x);
      widest_ = std::max(widest_, x.cols());
      total_cols_ += x.cols();
    }
  }

  bool fit_beside(Index result_bytes) const {
    Footprint footprint(where_.device);
    for (const Array& x : all_) {
      footprint.add(*x.buffer);
      if (!is_ready(x)) footprint.add(x.size() * size_of(where_.type));
    }
    return images_ <= most_countable() && footprint.add(result_bytes).fits();
  }

  std::vector<Work> pinned(const std::vector<Array>& parts) const {
    std::vector<Work> works;
    works.reserve(parts.size());
    for (const Array& x : parts) {
      works.push_back(
          Work::reading(is_ready(x) ? x : recycled(x, where_, x.rows(), x.cols()), where_.type));
    }
    return works;
  }

  using Step = std::function<void(Pipeline&, const std::vector<Work>&, Index first)>;

  // `reserved` bytes are left for the step's own use.
  void stream(Index reserved, const Step& step) const {
    Pipeline pipeline(where_.device, all_);
    const Index width = size_of(where_.type);
    // Two steps are under way, and one may need a dense copy of its parts.
    const Index count = std::max<Index>(
        1, std::min({(pipeline.room() - reserved) / (3 * total_cols_ * width),
                     pipeline.largest_tile() / (widest_ * width), most_countable()}));
    const Index steps = ceil_div(images_, count);
    Progress progress("working through the images", steps);
    pipeline.run(steps, progress, [&](Index number) {
      const Index first = number * count;
      std::vector<Array> parts;
      parts.reserve(all_.size());
      for (const Array& x : all_) {
        const Region rows{first, 0, std::min(count, images_ - first), x.cols()};
        parts.push_back(pipeline.fetch(x.block(rows), where_.type));
      }
      return [&, first, parts] { step(pipeline, pinned(parts), first); };
    });
  }

 private:
  bool is_ready(const Array& x) const { return x.type() == where_.type && x.layout.is_dense(); }

  // The kernels number the pixels of all the images in 31 bits, with some room to overshoot.
  Index most_countable() const { return INT_MAX / 2 / widest_; }

  const std::vector<Array>& all_;
  const Placement& where_;
  Index images_, widest_, total_cols_;
};

}  // namespace

std::vector<Argument> Windows::arguments(Index images) const {
  std::vector<Argument> all;
  for (const Index value : {images, channels, size[0], size[1], window[0], window[1], stride[0],
                            stride[1], padding[0], padding[1], out(0), out(1)}) {
    all.emplace_back(static_cast<cl_int>(value));
  }
  return all;
}

Array for_each_image(const std::vector<Array>& batches, const Placement& where, Index cols,
                     const BatchWork& work) {
  const Index images = batches.at(0).rows();
  if (images == 0) return uninitialised(where, 0, cols);
  const Batches all(batches, where, cols);
  if (all.fit_beside(images * cols * size_of(where.type))) return work(all.pinned(batches));
  Array result = uninitialised_on_host(where, images, cols);
  all.stream(0, [&](Pipeline& pipeline, const std::vector<Work>& parts, Index first) {
    pipeline.deliver(work(parts), result.block({first, 0, parts[0].rows(), cols}));
  });
  return result;
}

Array sum_over_images(const std::vector<Array>& batches, const Placement& where, Index rows,
                      Index cols, const BatchWork& work) {
  double zero = 0;
  const HostView zeros{&zero, DType::float64, Layout::dense(1, 1)};
  if (batches.at(0).rows() == 0) return filled(where, rows, cols, zeros);
  const Batches all(batches, where, 0);
  const Index bytes = rows * cols * size_of(where.type);
  if (all.fit_beside(bytes)) return work(all.pinned(batches));
  Array total = filled(where, rows, cols, zeros);
  all.stream(3 * bytes, [&](Pipeline&, const std::vector<Work>& parts, Index) {
    total = map("+", {total, work(parts)}, where, rows, cols);
    evaluate(total);
  });
  return total;
}

}  // namespace gpumat
