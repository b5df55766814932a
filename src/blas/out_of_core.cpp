#include "blas/out_of_core.h"

#include <limits>

#include "array/pipeline.h"
#include "fuse/expression.h"

namespace gpumat {
namespace {

// A step's launches and waits take as long as moving this many cells.
constexpr double kCellsPerStep = 1 << 22;

// Each read from a file does too, for this many.
constexpr double kCellsPerRead = 1 << 12;

// Adding to a cell of the result, on the device.
constexpr double kCellsPerAddition = 1.0 / 16;

// An engine with scratch memory converts its operands anew at each step, so narrow tiles are dear.
constexpr double kCellsPerConversion = 1.0 / 16;

// Keeps interrupts prompt, in launches of the greatest length.
constexpr double kLongestStep = 2;

// A product of m x k by k x n, or the size of its tiles.
struct Sides {
  Index m, n, k;
};

// How an operand reaches the device.
struct Passage {
  Passage(const Array& x, DType type)
      : room(ceil_div(Pipeline::bytes_per_cell(x, type), size_of(type))),
        travels(room > 0 ? 1 : 0),
        is_read(streaming_recipe(x) != nullptr),
        scatters(is_read && streaming_recipe(x)->scatters_rows()),
        is_row_major(x.layout.is_row_major()),
        line(is_row_major ? x.cols() : x.rows()) {}

  // Of each cell in tiles of this shape. Parts of a file's columns are read one by one.
  double cost(Index rows, Index cols) const {
    const Index run = is_row_major ? cols : rows;
    if (!is_read || run == line) return travels;
    return travels +
           (kCellsPerRead + (scatters ? static_cast<double>(line) : 0)) / static_cast<double>(run);
  }

  Index room;  // in cells of the product's type, for each of its own
  int travels;
  bool is_read, scatters, is_row_major;
  Index line;
};

// The result is made a band of rows at a time, and each band a tile at a time. If tiles span all of
// k, the band's rows of `a` stay on the device while `b` streams past. Otherwise both stream, and
// each tile of the result is a sum.
class Schedule {
 public:
  Schedule(const Array& a, const Array& b, DType type, const Pipeline& pipeline, Index scratch)
      : whole_{a.rows(), b.cols(), a.cols()},
        a_(a, type),
        b_(b, type),
        symmetric_(b.same_view_as(a.transposed())),
        conversion_(scratch > 0 ? kCellsPerConversion : 0) {
    const Index room = (pipeline.room() - std::min(scratch, pipeline.room() / 2)) / size_of(type);
    const Index largest = pipeline.largest_tile() / size_of(type);
    for (Index m = whole_.m; m > 0; m = next_smaller(whole_.m, m)) {
      for (Index n = symmetric_ ? m : whole_.n; n > 0;
           n = symmetric_ ? 0 : next_smaller(whole_.n, n)) {
        for (Index k = whole_.k; k > 0; k = next_smaller(whole_.k, k)) {
          const double operations = static_cast<double>(m * n) * static_cast<double>(k);
          if (cells_held({m, n, k}) > room || largest_block({m, n, k}) > largest ||
              a.device().seconds_at_worst(operations, type) >
                  kLongestStep * Device::longest_launch) {
            continue;
          }
          consider({m, n, k});
        }
      }
    }
  }

  const Sides& tile() const { return tile_; }
  double cost() const { return cost_; }
  bool is_symmetric() const { return symmetric_; }

 private:
  // Sides that cut the whole into equal parts, each about three quarters of the one before.
  static Index next_smaller(Index whole, Index side) {
    const Index parts = ceil_div(whole, side);
    const Index smaller = ceil_div(whole, parts + std::max<Index>(1, parts / 3));
    // The fast kernels need aligned operands.
    const Index aligned = smaller < 512 ? smaller : ceil_div(smaller, 128) * 128;
    return aligned < side ? aligned : side < 1024 ? std::min(smaller, side - 1) : side - 128;
  }

  Index cells_held(const Sides& t) const {
    const bool sums = t.k < whole_.k;
    const Index b_room = symmetric_ && t.n == whole_.n ? 0 : b_.room;
    return (sums ? 2 : 1) * a_.room * t.m * t.k + 2 * b_room * t.k * t.n +
           (sums ? 4 : 2) * t.m * t.n;
  }

  Index largest_block(const Sides& t) const {
    return std::max({a_.travels * t.m * t.k, b_.travels * t.k * t.n, t.m * t.n});
  }

  // The cost is in cells moved. Those that start and end a band count twice, as no work hides them.
  void consider(const Sides& t) {
    const auto real = [](Index count) { return static_cast<double>(count); };
    const double bands = real(ceil_div(whole_.m, t.m));
    const double across = real(ceil_div(whole_.n, t.n));
    const double deep = real(ceil_div(whole_.k, t.k));
    const double of_a = real(whole_.m * whole_.k);
    const double of_b = real(whole_.k * whole_.n);
    const double streamed =
        a_.cost(t.m, t.k) * of_a * (deep > 1 ? across : 1) + b_.cost(t.k, t.n) * of_b * bands;
    const double converted = conversion_ * (of_a * across + of_b * bands);
    const double exposed = bands * real((a_.travels * t.m + b_.travels * t.n) * t.k + t.m * t.n);
    const double added = (deep - 1) * real(whole_.m * whole_.n) * kCellsPerAddition;
    const double cost =
        streamed + converted + exposed + added + bands * across * deep * kCellsPerStep;
    if (cost >= cost_) return;
    cost_ = cost;
    tile_ = t;
  }

  Sides whole_;
  Passage a_, b_;
  bool symmetric_;
  double conversion_;
  Sides tile_{1, 1, 1};  // if not even that fits, the allocator says so
  double cost_ = std::numeric_limits<double>::infinity();
};

// The stretches of `side` that make up `whole`, from `first` on.
struct Cuts {
  Index whole, side, first = 0;

  Index count() const { return ceil_div(whole - first, side); }
  Index start(Index i) const { return first + i * side; }
  Index length(Index i) const { return std::min(side, whole - start(i)); }
};

class TiledProduct {
 public:
  // `c` has no memory yet.
  TiledProduct(Array a, Array b, Array c, const Schedule& schedule, Pipeline& pipeline,
               const Multiply& multiply)
      : a_(std::move(a)),
        b_(std::move(b)),
        c_(std::move(c)),
        tile_(schedule.tile()),
        symmetric_(schedule.is_symmetric()),
        bands_{c_.rows(), tile_.m},
        depths_{a_.cols(), tile_.k},
        pipeline_(pipeline),
        multiply_(multiply) {}

  Array run() {
    if (!is_one_tile()) c_.buffer->write_on_host();
    Index steps = 0;
    for (Index band = 0; band < bands_.count(); band++) steps += steps_in(band);
    Progress progress("multiplying in tiles", steps);
    for (Index band = 0; band < bands_.count(); band++) {
      Array rows = a_.block({bands_.start(band), 0, bands_.length(band), a_.cols()});
      std::optional<Pin> pin;
      if (holds_rows()) {
        rows = pipeline_.fetch(rows, c_.type());
        if (rows.buffer->recipe() != nullptr) pipeline_.flush();
        pin.emplace(rows.buffer);
      }
      pipeline_.run(steps_in(band), progress,
                    [&](Index step) { return prepare(rows, band, step); });
    }
    return sum_ ? sum_->first : c_;
  }

 private:
  bool is_one_tile() const { return tile_.m == c_.rows() && tile_.n == c_.cols(); }
  bool holds_rows() const { return depths_.count() == 1; }

  // A symmetric product starts each band at the diagonal.
  Cuts columns_of(Index band) const {
    return {c_.cols(), tile_.n, symmetric_ ? bands_.start(band) : 0};
  }
  Index steps_in(Index band) const { return columns_of(band).count() * depths_.count(); }

  Pipeline::Step prepare(const Array& rows, Index band, Index step) {
    const Cuts columns = columns_of(band);
    const Index depth = step % depths_.count();
    const Index column = step / depths_.count();
    const Region place{bands_.start(band), columns.start(column), rows.rows(),
                       columns.length(column)};
    const Index first = depths_.start(depth);
    const Index length = depths_.length(depth);
    const Array left = holds_rows()
                           ? rows
                           : pipeline_.fetch(rows.block({0, first, place.rows, length}), c_.type());
    const Array right =
        symmetric_ && column == 0
            ? left.transposed()
            : pipeline_.fetch(b_.block({first, place.col, length, place.cols}), c_.type());
    return [this, left, right, place, depth] {
      add(multiply_(left, right));
      if (depth + 1 == depths_.count() && !is_one_tile()) deliver(place);
    };
  }

  void add(const Array& part) {
    const Pin pin(part.buffer);
    const Array sum = sum_ ? map("+", {sum_->first, part}, part) : part;
    Pin held(sum.buffer);
    sum_.emplace(sum, std::move(held));
  }

  void deliver(const Region& place) {
    if (!sum_) return;
    pipeline_.deliver(sum_->first, c_.block(place));
    if (symmetric_ && place.row != place.col)
      pipeline_.deliver(sum_->first, c_.transposed().block(place));
    sum_.reset();
  }

  const Array a_, b_, c_;
  const Sides tile_;
  const bool symmetric_;
  const Cuts bands_, depths_;
  Pipeline& pipeline_;
  const Multiply& multiply_;
  std::optional<std::pair<Array, Pin>> sum_;
};

}  // namespace

Array multiply_in_tiles(const Array& a, const Array& b, const Placement& where, Index scratch,
                        const Multiply& multiply) {
  const Array c = uninitialised(where, a.rows(), b.cols());
  // An operand of another type is converted on its way up.
  for (const Array* operand : {&a, &b}) {
    if (operand->type() != where.type && !comes_from_a_file(*operand)) operand->buffer->evict();
  }
  Pipeline pipeline(where.device, {a, b});
  const Schedule direct(a, b, where.type, pipeline, scratch);
  // The transposed product holds `b` and streams `a`.
  const Schedule turned(b.transposed(), a.transposed(), where.type, pipeline, scratch);
  if (direct.cost() <= turned.cost()) {
    return TiledProduct(a, b, c, direct, pipeline, multiply).run();
  }
  const Multiply swapped = [&](const Array& left, const Array& right) {
    return multiply(right.transposed(), left.transposed()).transposed();
  };
  return TiledProduct(b.transposed(), a.transposed(), c.transposed(), turned, pipeline, swapped)
      .run()
      .transposed();
}

}  // namespace gpumat
