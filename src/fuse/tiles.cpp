#include "fuse/tiles.h"

namespace gpumat {
namespace {

// A step that was reshaped since has other rows and columns, so it cannot share a tile.
void list_steps(const Expression& step, std::vector<const Expression*>& steps,
                std::vector<Array>& reshaped) {
  steps.push_back(&step);
  for (const Term& term : step.arguments) {
    const Expression* inner = Expression::behind(term, step.rows * step.cols);
    if (inner == nullptr || std::count(steps.begin(), steps.end(), inner) > 0) continue;
    if (inner->rows == step.rows) {
      list_steps(*inner, steps, reshaped);
    } else {
      reshaped.push_back(std::get<Array>(term));
    }
  }
}

std::vector<Array> inputs_for_tiles(const Expression& whole) {
  std::vector<const Expression*> steps;
  std::vector<Array> reshaped;
  list_steps(whole, steps, reshaped);
  for (const Expression* step : steps) step->times_computed++;
  for (const Array& step : reshaped) evaluate(step);
  return whole.ready_inputs();
}

// The cells of `x` over and over, as one column on the host.
Array repeated(const Array& x, Index length) {
  const Array once = dense_on_host(x);
  Array all = uninitialised_on_host({x.device(), x.type(), Home::host}, length, 1);
  const auto copy = [&](Index first, Index rows, Index times) {
    copy_cells_in_parallel({once.on_host().data, x.type(), {rows, times, 1, 0, once.layout.offset}},
                           {all.on_host().data, x.type(), {rows, times, 1, rows, first}});
  };
  const Index rest = length % x.size();
  copy(0, x.size(), length / x.size());
  copy(length - rest, rest, 1);
  return all;
}

Index bytes_per_cell(const std::vector<Array>& inputs) {
  Index bytes = 0;
  for (const Array& input : inputs) {
    bytes += std::max<Index>(size_of(input.type()), Pipeline::bytes_per_cell(input, input.type()));
  }
  return bytes;
}

using Replacements = std::vector<std::pair<Array, Array>>;

// The same steps for a region, on the parts that are `known` to stand for the inputs.
std::shared_ptr<Expression> rebuilt(const Expression& step, const Region& region,
                                    Replacements& known) {
  const auto replacement = [&](const Array& x) {
    for (const auto& [original, part] : known) {
      if (original.same_view_as(x)) return part;
    }
    const Expression& inner = *Expression::behind(x, step.rows * step.cols);
    Array part = made_by(rebuilt(inner, region, known), x.home());
    known.emplace_back(x, part);
    return part;
  };
  std::vector<Term> arguments = step.arguments;
  for (Term& term : arguments) {
    if (auto* array = std::get_if<Array>(&term)) *array = replacement(*array);
    if (auto* cells = std::get_if<Positions>(&term)) cells->layout = cells->layout.block(region);
  }
  return step.on(std::move(arguments), region.rows, region.cols);
}

}  // namespace

std::optional<Layout> stretched(const Layout& x, Index rows, Index cols) {
  if (x.rows == rows && x.cols == cols) return x;
  if (x.size() == 1) return Layout{rows, cols, 0, 0, x.offset};
  if (x.rows == rows && x.cols == 1) return Layout{rows, cols, x.row_stride, 0, x.offset};
  if (x.size() == rows * cols && x.is_dense()) return Layout{rows, cols, 1, rows, x.offset};
  return std::nullopt;
}

bool Expression::can_make(const Layout& cells) const {
  if (!region_of(cells)) return false;
  std::vector<const Expression*> steps;
  std::vector<Array> reshaped;
  list_steps(*this, steps, reshaped);
  const std::vector<Array> all = inputs();
  return reshaped.empty() && std::all_of(all.begin(), all.end(), [&](const Array& input) {
           return stretched(input.layout, rows, cols).has_value();
         });
}

Array Expression::part(const Layout& cells, Pipeline& pipeline) const {
  const Region region = region_of(cells).value_or(Region{});
  Replacements known;
  for (const Array& input : inputs()) {
    const Layout all = stretched(input.layout, rows, cols).value_or(input.layout);
    known.emplace_back(input, pipeline.fetch({input.buffer, all.block(region)}, input.type()));
  }
  const std::shared_ptr<Expression> tile = rebuilt(*this, region, known);
  tile->stands_alone = true;
  return made_by(tile, Home::host);
}

Tiles::Tiles(const Expression& whole, Index own_bytes, Index least_cells)
    : whole_(whole),
      inputs_(inputs_for_tiles(whole)),
      pipeline_(whole.device, inputs_),
      capacity_(std::max(least_cells,
                         pipeline_.cells_per_tile(2 * bytes_per_cell(inputs_) + own_bytes))) {
  const Index size = whole.rows * whole.cols;
  for (const Array& input : inputs_) {
    const std::optional<Layout> layout = stretched(input.layout, whole.rows, whole.cols);
    sources_.push_back(layout ? Array{input.buffer, *layout}
                              : repeated(input, std::min(size, input.size() + capacity_)));
  }
}

Array Tiles::part_of(std::size_t input, const Region& region) const {
  const Array& source = sources_[input];
  if (source.buffer == inputs_[input].buffer) return source.block(region);
  const Index first = (region.row + region.col * whole_.rows) % inputs_[input].size();
  return {source.buffer, {region.rows, region.cols, 1, region.rows, first}};
}

void Tiles::for_each(Order order, const Work& work) {
  const Pieces pieces(Layout::dense(whole_.rows, whole_.cols), capacity_);
  Progress progress("working in tiles", pieces.count());
  pipeline_.run(pieces.count(), progress, [&](Index turn) {
    const Region region =
        pieces.region(order == Order::by_column
                          ? turn
                          : turn % pieces.across() * pieces.down() + turn / pieces.across());
    Replacements known;
    for (std::size_t i = 0; i < inputs_.size(); i++) {
      known.emplace_back(inputs_[i], pipeline_.fetch(part_of(i, region), inputs_[i].type()));
    }
    const std::shared_ptr<Expression> tile = rebuilt(whole_, region, known);
    return [&work, tile, region] { work(*tile, region); };
  });
}

}  // namespace gpumat
