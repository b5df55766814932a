// A large subset of a streamed matrix stays a recipe. It is moved as near to the files as it can
// go, where it merges with earlier subsets, so that a chain of them costs no more than one.

#include "fuse/tiles.h"
#include "index/streamed.h"
#include "index/streamed_picks.h"

namespace gpumat {
namespace {

Offsets range(Index first, Index count) { return {count, first, 1}; }

bool is_range(const Offsets& lines) {
  return lines.list.empty() && (lines.count == 1 || lines.step == 1);
}

bool has_na(const Offsets& lines) {
  return std::any_of(lines.list.begin(), lines.list.end(), [](Index line) { return line < 0; });
}

// Those of `lines` at the positions `picks`.
Offsets among(const Offsets& lines, const Offsets& picks) {
  if (lines.list.empty() && picks.list.empty()) {
    return {picks.count, lines.at(picks.start), lines.step * picks.step};
  }
  std::vector<Index> picked(picks.count);
  for (Index i = 0; i < picks.count; i++) picked[i] = picks.at(i) < 0 ? -1 : lines.at(picks.at(i));
  return Offsets::from(std::move(picked));
}

// A part's lines may lie anywhere in the source, so it reads them through a Pipeline of its own.
class Picked final : public MatrixRecipe {
 public:
  Picked(const Array& x, const Selection& picks)
      : MatrixRecipe(x.device(), x.type(), picks.rows.count, picks.cols.count),
        source(x),
        picks(picks),
        is_shuffled_(!std::is_sorted(picks.rows.list.begin(), picks.rows.list.end())) {}

  std::vector<Array> inputs() const override { return {as_much_as(source, rows, cols)}; }
  Index bytes_per_cell() const override { return MatrixRecipe::bytes_per_cell() + kListBytes; }
  bool scatters_rows() const override { return is_shuffled_ || MatrixRecipe::scatters_rows(); }
  Index nested_pipelines() const override { return MatrixRecipe::nested_pipelines() + 1; }

  Array part(const Layout& cells, Pipeline& /*pipeline*/) const override {
    const Region region = region_of(cells).value_or(Region{});
    return in_step(
        source.placement(), cells,
        [x = source, i = among(picks.rows, range(region.row, region.rows)),
         j = among(picks.cols, range(region.col, region.cols))] { return picked_now(x, i, j); });
  }

  const Array source;
  const Selection picks;

 private:
  bool is_shuffled_;
};

Array subset_of(const Array& x, const Selection& picks);

// The same for an operand that may repeat a line, which is then picked from only once.
Array subset_of_operand(const Array& x, const Selection& picks) {
  const bool by_row = x.layout.row_stride != 0;
  const bool by_col = x.layout.col_stride != 0;
  if (by_row && by_col) return subset_of(x, picks);
  const Layout line{by_row   ? x.rows()
                    : by_col ? x.cols()
                             : 1,
                    1, std::max<Index>(1, x.layout.row_stride + x.layout.col_stride), 1,
                    x.layout.offset};
  const Array picked = subset_of({x.buffer, line}, {by_row   ? picks.rows
                                                    : by_col ? picks.cols
                                                             : Offsets{},
                                                    {}});
  const Index step = picked.layout.row_stride;
  return {picked.buffer,
          {picks.rows.count, picks.cols.count, by_row ? step : 0, by_col ? step : 0,
           picked.layout.offset}};
}

// Positions are those of the whole matrix. An operand of that size in memory would be copied for
// each subset, and a loop may add one at each turn.
bool is_cheap_to_pick(const Term& term, const Expression& step) {
  const auto* x = std::get_if<Array>(&term);
  if (x == nullptr) return std::holds_alternative<Scalar>(term);
  return comes_from_a_file(*x) || x->buffer->count() < step.rows * step.cols;
}

// The steps of one kernel again, on subsets of its inputs.
class Steps {
 public:
  explicit Steps(const Selection& picks) : picks_(picks) {}

  bool can_repeat(const Expression& step) {
    if (std::count(seen_.begin(), seen_.end(), &step) > 0) return true;
    seen_.push_back(&step);
    return std::all_of(step.arguments.begin(), step.arguments.end(), [&](const Term& term) {
      const Expression* inner = Expression::behind(term, step.rows * step.cols);
      return inner != nullptr ? can_repeat(*inner) : is_cheap_to_pick(term, step);
    });
  }

  Array repeated(const Expression& step, Home home) {
    std::vector<Term> arguments = step.arguments;
    for (Term& term : arguments) {
      if (auto* array = std::get_if<Array>(&term)) *array = replacement(*array, step);
    }
    const auto same = step.on(std::move(arguments), picks_.rows.count, picks_.cols.count);
    same->follows_a_file = step.follows_a_file;
    return made_by(same, home);
  }

 private:
  Array replacement(const Array& x, const Expression& consumer) {
    for (const auto& [original, subset] : known_) {
      if (original.same_view_as(x)) return subset;
    }
    const Expression* inner = Expression::behind(x, consumer.rows * consumer.cols);
    const Array subset = inner != nullptr ? repeated(*inner, x.home()) : input_for(x, consumer);
    return known_.emplace_back(x, subset).second;
  }

  // What had a kernel of its own keeps one, or the consumer's might grow too large.
  Array input_for(const Array& x, const Expression& consumer) const {
    const Layout all = stretched(x.layout, consumer.rows, consumer.cols).value_or(x.layout);
    Array subset = subset_of_operand({x.buffer, all}, picks_);
    if (const Expression* own = Expression::behind(subset, subset.size())) own->stands_alone = true;
    return subset;
  }

  const Selection& picks_;
  std::vector<const Expression*> seen_;
  std::vector<std::pair<Array, Array>> known_;
};

// Nothing unless the picked columns keep to the order of the parts.
std::optional<Array> subset_of_join(const std::vector<Array>& parts, const Selection& picks,
                                    const Placement& where) {
  std::vector<std::pair<Array, Offsets>> shares;
  Index next = 0;
  Index first = 0;
  for (const Array& part : parts) {
    std::vector<Index> own;
    for (; next < picks.cols.count; next++) {
      const Index col = picks.cols.at(next) - first;
      if (col < 0 || col >= part.cols()) break;
      own.push_back(col);
    }
    if (!own.empty()) shares.emplace_back(part, Offsets::from(std::move(own)));
    first += part.cols();
  }
  if (next < picks.cols.count) return std::nullopt;
  std::vector<Array> subsets;
  subsets.reserve(shares.size());
  for (const auto& [part, cols] : shares) subsets.push_back(subset_of(part, {picks.rows, cols}));
  return streamed_join(subsets, where);
}

// The subset of a recipe's matrix in terms of what that is made from, if it can be put so.
std::optional<Array> subset_of_inputs(const MatrixRecipe& recipe, const Selection& picks,
                                      Home home) {
  if (const auto* earlier = dynamic_cast<const Picked*>(&recipe)) {
    return subset_of(earlier->source, {among(earlier->picks.rows, picks.rows),
                                       among(earlier->picks.cols, picks.cols)});
  }
  if (const std::vector<Array>* parts = joined_parts(recipe)) {
    return subset_of_join(*parts, picks, {recipe.device, recipe.type, home});
  }
  const auto* last = dynamic_cast<const Expression*>(&recipe);
  Steps steps(picks);
  // An NA subscript gives NA, whatever the steps would make of that.
  if (last == nullptr || has_na(picks.rows) || has_na(picks.cols) || !steps.can_repeat(*last)) {
    return std::nullopt;
  }
  return steps.repeated(*last, home);
}

std::optional<Array> subset_within(const Array& x, const Selection& picks) {
  const MatrixRecipe* recipe = streaming_recipe(x);
  const std::optional<Region> view = recipe != nullptr ? recipe->region_of(x.layout) : std::nullopt;
  if (!view) return std::nullopt;
  return subset_of_inputs(*recipe,
                          {among(range(view->row, view->rows), picks.rows),
                           among(range(view->col, view->cols), picks.cols)},
                          x.home());
}

// `picks` number the rows and the columns. Nothing is read from a file.
Array subset_of(const Array& x, const Selection& picks) {
  const auto& [rows, cols] = picks;
  if (const auto subset = subset_within(x, picks)) return *subset;
  if (const auto subset = subset_within(x.transposed(), {cols, rows})) return subset->transposed();
  if (is_range(rows) && is_range(cols)) {
    return x.block({rows.start, cols.start, rows.count, cols.count});
  }
  if (!comes_from_a_file(x)) {
    const Selection all = Selection::of(x.layout);
    return gather(x.buffer, {among(all.rows, rows), among(all.cols, cols)}, x.home());
  }
  return x.layout.is_row_major()
             ? made_by(std::make_shared<Picked>(x.transposed(), Selection{cols, rows}), x.home())
                   .transposed()
             : made_by(std::make_shared<Picked>(x, picks), x.home());
}

}  // namespace

Array picked_lines(const Array& x, const Offsets& rows, const Offsets& cols) {
  if (would_crowd(x.device(), rows.count * cols.count * size_of(x.type()))) {
    if (is_long_chain(x)) evaluate(x);
    return subset_of(x, {rows, cols});
  }
  return x.layout.is_row_major() ? picked_now(x.transposed(), cols, rows).transposed()
                                 : picked_now(x, rows, cols);
}

}  // namespace gpumat
