#include "replay/device_steps.h"

#include "blas/around_chains.h"
#include "blas/product.h"
#include "bridge/operands.h"
#include "bridge/plain_results.h"
#include "bridge/vectors.h"
#include "core/fingerprint.h"
#include "core/profiler.h"
#include "fuse/convert.h"
#include "fuse/random.h"
#include "fuse/reduce.h"
#include "index/order.h"
#include "index/streamed.h"
#include "index/write.h"
#include "linalg/solvers.h"

namespace gpumat {
namespace {

// So many steps, done again for each of so many cells, cost less than a launch of their own.
constexpr int kMostStepsToSpread = 4;
constexpr Index kMostCellsToSpreadOver = 1 << 16;

const Term& term_in(const Value* input) {
  if (!input->cells) throw ArgumentError("A step of the recording has no operand.");
  return *input->cells;
}

Array array_in(const Step& step, const Value* input) {
  const Term& term = term_in(input);
  if (const auto* array = std::get_if<Array>(&term)) return *array;
  return recycled(term, {*step.device, type_of(term), Home::device}, 1, 1);
}

std::vector<Term> terms_in(const Inputs& inputs) {
  std::vector<Term> terms;
  terms.reserve(inputs.size());
  for (const Value* input : inputs) terms.push_back(term_in(input));
  return terms;
}

std::uint64_t fingerprint_of_cells(SEXP x) {
  const HostView cells = view_of(x);
  return fingerprint(cells.data, cells.layout.size() * size_of(cells.type));
}

// Other packages write to vectors in place, so only its values can tell that one is the same.
Term uploaded_once(const Step& step, SEXP plain) {
  if (XLENGTH(plain) == 1 || remembered_copy(plain, *step.device)) {
    return operand_term(plain, step.placement());
  }
  const std::uint64_t found = step.is_constant ? 0 : fingerprint_of_cells(plain);
  if (step.memo && step.memo->fingerprint == found) return term_in(&step.memo->value);
  step.memo.reset();
  Term term = operand_term(plain, step.placement());
  step.memo = {{term, {}}, found};
  return term;
}

std::optional<Offsets> positions_on_host(const Step& step, SEXP subscript) {
  std::vector<double> numbers(XLENGTH(subscript));
  const HostView from = view_of(subscript);
  copy_cells(from, {numbers.data(), DType::float64, from.layout});
  std::vector<Index> positions;
  positions.reserve(numbers.size());
  for (const double position : numbers) {
    if (!(position >= 1 && position <= static_cast<double>(step.rows))) return std::nullopt;
    const Index next = static_cast<Index>(position) - 1;
    if (step.flag && !positions.empty() && next <= positions.back()) return std::nullopt;
    positions.push_back(next);
  }
  return Offsets::from(std::move(positions));
}

Array is_in_range(const Array& positions, Index extent) {
  const auto compared = [&](std::string_view op, Index bound) {
    return map(op, {positions, Scalar::of(static_cast<std::int32_t>(bound))}, positions);
  };
  return map("&", {compared(">=", 1), compared("<=", extent)}, positions);
}

std::optional<Offsets> positions_on_device(const Step& step, Array given, Assumptions& assumptions,
                                           bool may_assume) {
  const bool is_known = step.memo && array_in(step, &step.memo->value).same_view_as(given);
  if (!step.is_trusted && !is_known) {
    const Array all_are = reduce("all", is_in_range(given, step.rows), Along::all, false);
    const auto remember = [&step, given] { step.memo = {{given, {}}, 0}; };
    if (may_assume) {
      assumptions.add_check(all_are, true, remember);
    } else if (only_value(all_are) == 1) {
      remember();
    } else {
      return std::nullopt;
    }
  }
  // No assumption may lead a kernel outside its buffer.
  if (!is_known && assumptions.are_open()) {
    given = map("ifelse", {is_in_range(given, step.rows), given, Scalar::na(given.type())}, given);
  }
  const bool is_ready = given.is_whole() && given.type() == DType::integer;
  const Array picks =
      is_ready ? given : recycled(given, step.placement(), given.rows(), given.cols());
  evaluate(picks);
  return Offsets{picks.size(), 0, 1, {}, picks};
}

// Where those positions lie in a buffer whose line begins at `first`.
Offsets in_buffer(Offsets positions, Index first, Index stride) {
  for (Index& position : positions.list) position = first + position * stride;
  positions.start = first + positions.start * stride;
  positions.step *= stride;
  return positions;
}

const Offsets& positions_in(const Value* input) {
  if (!input->positions) throw ArgumentError("A step of the recording has no subscript.");
  return *input->positions;
}

// One subscript is for a matrix that has been made a column.
Selection chosen_cells(const Layout& x, const Inputs& subscripts) {
  Selection cells{in_buffer(positions_in(subscripts[0]), x.offset, x.row_stride), {}};
  if (subscripts.size() > 1) cells.cols = in_buffer(positions_in(subscripts[1]), 0, x.col_stride);
  return cells;
}

Array extract_step(const Step& step, const Inputs& inputs) {
  const OpScope scope("extract");
  const Inputs subscripts(inputs.begin() + 1, inputs.end());
  Array x = array_in(step, inputs[0]);
  if (streaming_recipe(x) != nullptr) {
    const Offsets first = positions_in(subscripts[0]).listed();
    return subscripts.size() == 1 ? picked_cells(x, first)
                                  : picked_lines(x, first, positions_in(subscripts[1]).listed());
  }
  if (subscripts.size() == 1) x = reshaped(x, x.size(), 1);
  const Selection cells = chosen_cells(x.layout, subscripts);
  const std::optional<Layout> range = cells.as_layout();
  if (!range || x.buffer->is_served_by_host() || !fits_alone(x)) {
    return gather(x.buffer, cells, step.home);
  }
  // A range is read where it lies. Only element-wise kernels take one with gaps in its columns.
  const Array view{x.buffer, *range};
  return range->row_stride == 1 ? view : recycled(view, x.placement(), view.rows(), view.cols());
}

Array assign_step(const Step& step, const Inputs& inputs) {
  const Inputs subscripts(inputs.begin() + 2, inputs.end());
  Array x = array_in(step, inputs[0]);
  if (!x.is_whole()) x = copied(x);
  if (subscripts.size() == 1) x = reshaped(x, x.size(), 1);
  return {written(x.buffer, chosen_cells(x.layout, subscripts), array_in(step, inputs[1])),
          x.layout};
}

// Pending arithmetic on single values, such as a ratio of sums, as steps of a chain of that shape.
// `allowance` counts down those that may still be taken in.
Term spread_over(const Step& step, const Term& term, int& allowance) {
  const Expression* pending = Expression::behind(term, 1);
  const bool is_arithmetic =
      pending != nullptr && pending->op != nullptr && pending->op->missing == Missing::arithmetic;
  if (!is_arithmetic || pending->holds_a_warning || --allowance < 0) return term;
  // Taking in one argument may evaluate this very step, and so destroy it.
  const Op& op = *pending->op;
  std::vector<Term> arguments = pending->arguments;
  for (Term& argument : arguments) argument = spread_over(step, argument, allowance);
  return map(op, std::move(arguments), step.placement(), step.rows, step.cols);
}

Array map_step(const Step& step, const Inputs& inputs) {
  const OpScope scope(step.op);
  std::vector<Term> terms = terms_in(inputs);
  const Index size = step.rows * step.cols;
  int allowance = size > 1 && size <= kMostCellsToSpreadOver ? kMostStepsToSpread : 0;
  for (Term& term : terms) term = spread_over(step, term, allowance);
  return map(step.op, std::move(terms), step.placement(), step.rows, step.cols);
}

Array broadcast_step(const Step& step, const Inputs& inputs) {
  return broadcast(term_in(inputs[0]), step.placement(), step.rows, step.cols, step.flag);
}

Array cast_step(const Step& step, const Inputs& inputs) {
  const Array x = array_in(step, inputs[0]);
  return step.flag ? recycled(x, step.placement(), x.rows(), x.cols())
                   : widened(x, step.placement());
}

Array construct_step(const Step& step, const Inputs& inputs) {
  const Array x = array_in(step, inputs[0]);
  const Array cells = converted(x, step.placement());
  return x.size() == 1 ? recycled(cells, step.placement(), step.rows, step.cols) : cells;
}

// The last input is the key.
Array random_step(const Step& step, const Inputs& inputs) {
  const auto& key = std::get<Positions>(term_in(inputs.back())).key;
  return random_matrix(step.op, terms_in({inputs.begin(), inputs.end() - 1}),
                       key.value_or(RandomKey{}), step.placement(), step.rows, step.cols);
}

// Both operands lie as they are multiplied, and `op` is the engine.
Array product_step(const Step& step, const Inputs& inputs) {
  const Array a = array_in(step, inputs[0]);
  const Array b = array_in(step, inputs[1]);
  if (step.is_eager || !step.op.empty()) return multiply(a, b, step.placement(), step.op);
  return multiply_around_chains(a, b, step.placement());
}

Array reduce_step(const Step& step, const Inputs& inputs) {
  const OpScope scope(step.op);
  const Along along = step.margin == 0 ? Along::all : step.margin == 1 ? Along::rows : Along::cols;
  return reduce_around_chains(step.op, array_in(step, inputs[0]), along, step.flag);
}

Array scan_step(const Step& step, const Inputs& inputs) {
  const OpScope scope(step.op);
  return (step.flag ? scan_columns : scan)(step.op, array_in(step, inputs[0]));
}

Array join_step(const Step& step, const Inputs& inputs) {
  const OpScope scope("bind");
  std::vector<Array> parts;
  for (const Value* input : inputs) parts.push_back(array_in(step, input));
  return joined_or_streamed(parts, step.flag, step.placement());
}

// The margin is 1 for the values, and 2 for their rows.
Array sort_step(const Step& step, const Inputs& inputs) {
  const OpScope scope("sort");
  const Sorted sorted = sorted_columns(array_in(step, inputs[0]), {step.flag, step.margin == 2});
  return sorted.places.value_or(sorted.values);
}

Array search_step(const Step& step, const Inputs& inputs) {
  const OpScope scope("search");
  return count_preceding(array_in(step, inputs[0]), array_in(step, inputs[1]), step.flag);
}

Array cholesky_step(const Step& step, const Inputs& inputs) {
  return cholesky_of(array_in(step, inputs[0]), step.placement());
}

// The flag is set for a lower triangle, and the margin for a diagonal of ones.
Array triangular_step(const Step& step, const Inputs& inputs) {
  return triangular_solution(array_in(step, inputs[0]),
                             step.flag ? Triangle::lower : Triangle::upper,
                             step.margin == 1 ? Diagonal::ones : Diagonal::stored,
                             array_in(step, inputs[1]), step.placement());
}

Array line_numbers_step(const Step& step, const Inputs& /*inputs*/) {
  const Layout numbers{step.rows, step.cols, Index{step.margin == 1}, Index{step.margin != 1}, 1};
  return recycled(Positions{numbers}, step.placement(), step.rows, step.cols);
}

Array reshape_step(const Step& step, const Inputs& inputs) { return array_in(step, inputs[0]); }

Array transpose_step(const Step& step, const Inputs& inputs) {
  return array_in(step, inputs[0]).transposed();
}

// The caller gives each result the step's shape.
constexpr std::pair<std::string_view, decltype(Step::run)> kPrimitives[] = {
    {"assign", assign_step},
    {"broadcast", broadcast_step},
    {"cast", cast_step},
    {"cholesky", cholesky_step},
    {"construct", construct_step},
    {"count_preceding", search_step},
    {"extract", extract_step},
    {"join", join_step},
    {"line_numbers", line_numbers_step},
    {"map", map_step},
    {"product", product_step},
    {"random", random_step},
    {"reduce", reduce_step},
    {"reshape", reshape_step},
    {"scan", scan_step},
    {"solve_triangular", triangular_step},
    {"sort", sort_step},
    {"transpose", transpose_step},
};

}  // namespace

decltype(Step::run) find_primitive(std::string_view name) {
  for (const auto& [known, run] : kPrimitives) {
    if (known == name) return run;
  }
  throw ArgumentError(text("There is no primitive \"", name, "\"."));
}

Term operand_for(const Step& step, SEXP object, const Value& input) {
  if (step.op == "key") {
    const auto word = [&](int i) { return static_cast<std::uint32_t>(REAL_ELT(object, i)); };
    return Positions{{}, RandomKey{word(0), word(1)}};
  }
  if (!input.cells && !is_dense(object)) return uploaded_once(step, object);
  const Array x = input.cells ? array_in(step, &input) : array_of(object);
  if (&x.device() != step.device) return converted(x, step.placement());
  return x.type() == step.type ? x : recycled(x, step.placement(), x.rows(), x.cols());
}

std::optional<Offsets> positions_for(const Step& step, SEXP object, const Value& input,
                                     Assumptions& assumptions, bool may_assume) {
  if (input.cells)
    return positions_on_device(step, array_in(step, &input), assumptions, may_assume);
  if (step.is_constant && step.memo) return step.memo->value.positions;
  std::optional<Offsets> positions = positions_on_host(step, object);
  if (!step.is_constant || !positions) return positions;
  if (!positions->list.empty() && step.rows <= INT_MAX) {
    const Array picks = std::get<Array>(operand_term(object, step.placement()));
    positions = Offsets{picks.size(), 0, 1, {}, picks};
  }
  step.memo = {{{}, positions}, 0};
  return positions;
}

void assume_finite(const Step& step, const Value& input, Assumptions& assumptions) {
  const Array x = array_in(step, &input);
  assumptions.add_finite(step.flag ? Array{x.buffer, x.layout.diagonal()} : x);
  // A new factor ends with the replay if that does not hold.
  if (step.flag) x.buffer->is_known_finite = true;
}

Array array_for(const Step& step, const Value& input) {
  return reshaped_or_streamed(array_in(step, &input), step.rows, step.cols);
}

}  // namespace gpumat
