#include "fuse/tiles.h"

namespace gpumat {
namespace {

// A step that was reshaped since has other rows and columns, so it cannot share a tile.
void evaluate_reshaped_steps(const Expression& step, const Expression& whole,
                             std::vector<const Expression*>& seen) {
  step.times_computed++;
  for (const Term& term : step.arguments) {
    const Expression* inner = Expression::behind(term, whole.rows * whole.cols);
    if (inner == nullptr || std::count(seen.begin(), seen.end(), inner) > 0) continue;
    if (inner->rows == whole.rows) {
      evaluate_reshaped_steps(*seen.emplace_back(inner), whole, seen);
    } else {
      evaluate(std::get<Array>(term));
    }
  }
}

std::vector<Array> inputs_for_tiles(const Expression& whole) {
  std::vector<const Expression*> seen;
  evaluate_reshaped_steps(whole, whole, seen);
  return whole.inputs();
}

// The operand with the result's rows and columns, if strides alone can recycle it.
std::optional<Layout> stretched(const Layout& x, Index rows, Index cols) {
  if (x.rows == rows && x.cols == cols) return x;
  if (x.size() == 1) return Layout{rows, cols, 0, 0, x.offset};
  if (x.rows == rows && x.cols == 1) return Layout{rows, cols, x.row_stride, 0, x.offset};
  if (x.size() == rows * cols && x.is_dense()) return Layout{rows, cols, 1, rows, x.offset};
  return std::nullopt;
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
  for (const Array& input : inputs) bytes += size_of(input.type());
  return bytes;
}

}  // namespace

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

std::unique_ptr<Expression> Tiles::rebuilt(const Expression& step, const Region& region,
                                           Replacements& known) const {
  const auto replacement = [&](const Array& x) {
    for (const auto& [original, part] : known) {
      if (original.same_view_as(x)) return part;
    }
    const Expression& inner = *Expression::behind(x, whole_.rows * whole_.cols);
    Array part = uninitialised(x.placement(), region.rows, region.cols);
    part.buffer->set_recipe(rebuilt(inner, region, known));
    known.emplace_back(x, part);
    return part;
  };
  std::vector<Term> arguments = step.arguments;
  for (Term& term : arguments) {
    if (auto* array = std::get_if<Array>(&term)) *array = replacement(*array);
    if (auto* cells = std::get_if<Positions>(&term)) cells->layout = cells->layout.block(region);
  }
  auto part = std::make_unique<Expression>(step.device, step.op, std::move(arguments),
                                           step.argument_type, step.type, region.rows, region.cols);
  part->keeps_integers = step.keeps_integers;
  return part;
}

void Tiles::for_each(Order order, const Work& work) {
  const Pieces pieces(Layout::dense(whole_.rows, whole_.cols), capacity_);
  Progress progress(pieces.count());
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
