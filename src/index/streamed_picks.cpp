#include "index/streamed_picks.h"

#include <numeric>

#include "fuse/expression.h"
#include "index/streamed.h"

namespace gpumat {
namespace {

// Reading so many cells in vain costs as much as another step.
constexpr Index kWidestGap = Index{1} << 18;

// Picks that are read together.
struct Bundle {
  std::vector<Index> sources;  // rising
  std::vector<Index> places;   // in the result

  Index first() const { return sources.front(); }
  Index span() const { return sources.back() - first() + 1; }
};

// No bundle has more than `most` picks, or a gap, or picks of two bands.
template <class BandOf>
std::vector<Bundle> bundled(const Offsets& picks, Index most, Index gap, const BandOf& band_of) {
  std::vector<Index> places(picks.count);
  std::iota(places.begin(), places.end(), 0);
  std::stable_sort(places.begin(), places.end(),
                   [&](Index a, Index b) { return picks.at(a) < picks.at(b); });
  std::vector<Bundle> bundles;
  for (const Index place : places) {
    const Index source = picks.at(place);
    if (source < 0) continue;
    if (bundles.empty() || static_cast<Index>(bundles.back().sources.size()) == most ||
        source - bundles.back().sources.back() > gap ||
        band_of(source) != band_of(bundles.back().first())) {
      bundles.emplace_back();
    }
    bundles.back().sources.push_back(source);
    bundles.back().places.push_back(place);
  }
  return bundles;
}

template <class Map>
Offsets mapped(std::vector<Index> values, const Map& map) {
  std::transform(values.begin(), values.end(), values.begin(), map);
  return Offsets::from(std::move(values));
}

// Fills a new matrix with cells from blocks of `x`.
class Picking {
 public:
  Picking(const Array& x, Index rows, Index cols) : x_(x), result_(all_na(x, rows, cols)) {
    if (2 * result_.bytes() <= Allocator::of(x.device()).room()) pin_.emplace(result_.buffer);
    pipeline_.emplace(x.device(), std::vector{as_much_as(x, rows, cols)});
    capacity_ = pipeline_->cells_per_tile(2 * Pipeline::bytes_per_cell(x, x.type()) +
                                          size_of(x.type()) + kListBytes);
  }

  Index capacity() const { return capacity_; }

  struct Step {
    Region block;
    std::function<Selection(const Layout& tile)> sources;
    Selection places;
  };

  Array run(Index steps, const std::function<Step(Index)>& step_of) {
    Progress progress("picking cells", steps);
    pipeline_->run(steps, progress, [&](Index number) {
      const Step step = step_of(number);
      return [this, step, tile = pipeline_->fetch(x_.block(step.block), x_.type())] {
        scatter(result_.buffer, step.places,
                gather(tile.buffer, step.sources(tile.layout), Home::host));
      };
    });
    return result_;
  }

 private:
  static Array all_na(const Array& like, Index rows, Index cols) {
    Scalar na = Scalar::na(like.type());
    return filled(like.placement(), rows, cols, {&na.bits, na.type, Layout::dense(1, 1)});
  }

  const Array x_, result_;
  std::optional<Pin> pin_;
  std::optional<Pipeline> pipeline_;
  Index capacity_;
};

}  // namespace

Array as_much_as(const Array& x, Index rows, Index cols) {
  return x.block({0, 0, std::min(rows, x.rows()), std::min(cols, x.cols())});
}

Array picked_now(const Array& x, const Offsets& rows, const Offsets& cols) {
  Picking picking(x, rows.count, cols.count);
  const Index height = std::min(x.rows(), picking.capacity());
  const std::vector<Bundle> down =
      bundled(rows, height, kWidestGap, [&](Index row) { return row / height; });
  Index tallest = 1;
  for (const Bundle& bundle : down) {
    tallest = std::max({tallest, bundle.span(), static_cast<Index>(bundle.places.size())});
  }
  const Index width = picking.capacity() / tallest;
  const std::vector<Bundle> across =
      bundled(cols, width, ceil_div(kWidestGap, tallest), [&](Index col) { return col / width; });
  return picking.run(static_cast<Index>(down.size() * across.size()), [&](Index number) {
    const Bundle& i = down[number % down.size()];
    const Bundle& j = across[number / down.size()];
    const auto sources = [&i, &j](const Layout& tile) {
      return Selection{
          mapped(i.sources, [&](Index row) { return tile.at(row - i.first(), 0); }),
          mapped(j.sources, [&](Index col) { return (col - j.first()) * tile.col_stride; })};
    };
    return Picking::Step{
        {i.first(), j.first(), i.span(), j.span()},
        sources,
        {Offsets::from(i.places), mapped(j.places, [&](Index col) { return col * rows.count; })}};
  });
}

Array picked_cells(const Array& x, const Offsets& cells) {
  Picking picking(x, cells.count, 1);
  const Index height = std::min(x.rows(), picking.capacity());
  const Index width = picking.capacity() / height;
  const auto band_of = [&](Index cell) {
    return std::pair{cell % x.rows() / height, cell / x.rows() / width};
  };
  const std::vector<Bundle> bundles = bundled(cells, picking.capacity(), kWidestGap, band_of);
  return picking.run(static_cast<Index>(bundles.size()), [&](Index number) {
    const Bundle& bundle = bundles[number];
    Region block{bundle.first() % x.rows(), bundle.first() / x.rows(), bundle.span(), 1};
    const Index last_col = bundle.sources.back() / x.rows();
    if (last_col > block.col) block = {0, block.col, x.rows(), last_col - block.col + 1};
    const auto sources = [&bundle, &x, block](const Layout& tile) {
      const auto offset_of = [&](Index cell) {
        return tile.at(cell % x.rows() - block.row, cell / x.rows() - block.col);
      };
      return Selection{mapped(bundle.sources, offset_of), {}};
    };
    return Picking::Step{block, sources, {Offsets::from(bundle.places), {}}};
  });
}

}  // namespace gpumat
