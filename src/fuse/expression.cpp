#include "fuse/expression.h"

#include <limits>
#include <map>

#include "fuse/deferred.h"
#include "fuse/map.h"
#include "fuse/warnings.h"
#include "memory/footprint.h"

namespace gpumat {
namespace {

// Bounds the time to build a kernel, and the depth of every recursion over an expression.
constexpr std::size_t kMaxOps = 32;

// Each leaf adds up to six kernel arguments, and some devices accept only 1 KiB of them.
constexpr std::size_t kMaxLeaves = 18;

// A pending result is worth its memory once this many kernels have each computed a step of it anew.
constexpr int kMaxTimesComputed = 3;

// Pending results that no operation has consumed. Garbage leaves when it is destroyed.
std::map<const Expression*, std::weak_ptr<Buffer>>& unconsumed() {
  static auto* all = new std::map<const Expression*, std::weak_ptr<Buffer>>;
  return *all;
}

bool is_worn(const Expression& step) {
  if (step.op != nullptr && step.op->iterates()) return step.times_computed > 0;
  // The recorder runs each call twice.
  return step.times_computed >= (AsInReplay::is_on() ? 2 : 1) * kMaxTimesComputed;
}

// What one kernel for some terms would hold.
class Census {
 public:
  Census(const std::vector<Term>& terms, Index size) : size_(size) {
    seen_.reserve(kMaxOps + kMaxLeaves);
    inputs_.reserve(kMaxLeaves);
    add(terms);
  }

  bool fits_a_kernel() const { return ops_ < kMaxOps && leaves_ <= kMaxLeaves; }
  bool has_a_worn_step() const { return has_a_worn_step_; }
  Index bytes_read() const { return bytes_; }
  const std::vector<const Array*>& inputs() const { return inputs_; }

 private:
  void add(const std::vector<Term>& terms) {
    for (const Term& term : terms) {
      const auto* array = std::get_if<Array>(&term);
      const bool is_new = array != nullptr && first_sight(array->buffer.get());
      if (const Expression* pending = Expression::behind(term, size_)) {
        ops_ += is_new ? 1 : 0;
        has_a_worn_step_ |= is_worn(*pending);
        if (is_new) add(pending->arguments);
      } else {
        leaves_++;
        bytes_ += is_new ? array->buffer->bytes() : 0;
        if (array != nullptr) inputs_.push_back(array);
      }
    }
  }

  bool first_sight(const Buffer* buffer) {
    if (std::find(seen_.begin(), seen_.end(), buffer) != seen_.end()) return false;
    seen_.push_back(buffer);
    return true;
  }

  Index size_;
  std::vector<const Buffer*> seen_;
  std::vector<const Array*> inputs_;
  std::size_t ops_ = 0, leaves_ = 0;
  Index bytes_ = 0;
  bool has_a_worn_step_ = false;
};

bool has_a_worn_step(const Expression& chain) {
  return is_worn(chain) || Census(chain.arguments, chain.rows * chain.cols).has_a_worn_step();
}

// A pending result keeps its inputs alive, and its kernel needs them all at once. That must not
// push off the device what would fit a step at a time, which takes two operands. What goes in tiles
// anyway may have more, since each step would cross the bus.
Index most_bytes_to_read(Device& device, Index size) {
  const Index budget = Allocator::of(device).budget();
  const Index operand = size * size_of(DType::float64);
  return std::max(budget / 2 - operand, (3 * operand <= budget ? 2 : 4) * operand);
}

bool any_comes_from_a_file(const std::vector<Term>& terms) {
  return std::any_of(terms.begin(), terms.end(), [](const Term& term) {
    const auto* array = std::get_if<Array>(&term);
    return array != nullptr && comes_from_a_file(*array);
  });
}

// Evaluates whichever arguments cannot or should not join the kernel of their consumer. One that is
// streamed gets a kernel of its own instead.
void settle(const std::vector<Term>& arguments, Device& device, Index size) {
  const bool follows_a_file = any_comes_from_a_file(arguments);
  for (const Term& term : arguments) {
    const auto* array = std::get_if<Array>(&term);
    if (array == nullptr || is_deferred(*array)) continue;
    const Expression* pending = Expression::behind(term, size);
    unconsumed().erase(pending);
    if (pending != nullptr) pending->follows_a_file |= follows_a_file;
    if (pending == nullptr || has_a_worn_step(*pending)) evaluate_unless_streamed(*array);
  }
  for (const Term& term : arguments) {
    const Expression* pending = Expression::behind(term, size);
    if (pending == nullptr) continue;
    const Census census(arguments, size);
    if (census.fits_a_kernel() && census.bytes_read() <= most_bytes_to_read(device, size)) return;
    const auto& array = std::get<Array>(term);
    if (!is_streamed(array)) {
      evaluate(array);
    } else if (!census.fits_a_kernel()) {
      pending->stands_alone = true;
    }
  }
}

Array pending(const Op* op, std::vector<Term> arguments, DType argument_type,
              const Placement& where, Index rows, Index cols, bool keeps_integers) {
  if (rows == 0 || cols == 0) return uninitialised(where, rows, cols);
  for (const Term& term : arguments) {
    const auto* array = std::get_if<Array>(&term);
    if (array != nullptr && array->size() == 0) throw ShapeError("An operand has no values.");
  }
  where.device.check_works();
  // A broadcast may be meant for a matrix in a file.
  if (op != nullptr && !any_comes_from_a_file(arguments)) {
    Allocator::of(where.device).check_possible(rows, cols, where.type);
  }
  settle(arguments, where.device, rows * cols);
  const auto expression = std::make_shared<Expression>(where.device, op, std::move(arguments),
                                                       argument_type, where.type, rows, cols);
  expression->keeps_integers = keeps_integers && !where.device.info().has_double;
  expression->follows_a_file = any_comes_from_a_file(expression->arguments);
  const bool may_warn = expression->possible_warning() != kNoWarning;
  const std::vector<Term>& inputs = expression->arguments;
  const PromptWarnings warnings(where.device, may_warn, inputs);
  expression->holds_a_warning =
      may_warn || std::any_of(inputs.begin(), inputs.end(), holds_a_warning);
  Array result = made_by(expression, where.home);
  // A broadcast or a conversion is only ever a step towards a result, which may have been refused.
  if (op != nullptr) unconsumed()[expression.get()] = result.buffer;
  return warnings.raised_by(std::move(result));
}

bool is_small_scalar(const Term& term) {
  const auto* scalar = std::get_if<Scalar>(&term);
  if (scalar == nullptr) return false;
  double value = 0;
  AnyCell bits = scalar->bits;
  copy_cells({&bits, scalar->type, Layout::dense(1, 1)},
             {&value, DType::float64, Layout::dense(1, 1)});
  return value > -0x1p24 && value < 0x1p24;
}

DType argument_type(const Op& op, const std::vector<Term>& arguments, Device& device) {
  if (op.takes == Takes::logical) return DType::logical;
  DType type = op.takes == Takes::choice ? DType::logical : DType::integer;
  for (std::size_t i = op.takes == Takes::choice ? 1 : 0; i < arguments.size(); i++) {
    type = promote(type, type_of(arguments[i]));
  }
  return op.takes == Takes::real || op.takes == Takes::whole ? device.supported(real_type(type))
                                                             : type;
}

}  // namespace

Scalar::Scalar(const HostView& value, DType as) : type(as) {
  copy_cells(value, {&bits, as, Layout::dense(1, 1)});
}

Scalar Scalar::na(DType type) {
  std::int32_t integer_na = std::numeric_limits<std::int32_t>::min();
  return {{&integer_na, DType::integer, Layout::dense(1, 1)}, type};
}

Scalar Scalar::of(std::int32_t value) {
  return {{&value, DType::integer, Layout::dense(1, 1)}, DType::integer};
}

DType type_of(const Term& term) {
  if (const auto* array = std::get_if<Array>(&term)) return array->type();
  if (const auto* scalar = std::get_if<Scalar>(&term)) return scalar->type;
  return DType::integer;
}

Expression::Expression(Device& device, const Op* op, std::vector<Term> arguments,
                       DType argument_type, DType type, Index rows, Index cols)
    : MatrixRecipe(device, type, rows, cols),
      op(op),
      arguments(std::move(arguments)),
      argument_type(argument_type) {}

Expression::~Expression() { unconsumed().erase(this); }

const Expression* Expression::behind(const Term& term, Index size) {
  const auto* array = std::get_if<Array>(&term);
  return array == nullptr ? nullptr : behind(*array, size);
}

const Expression* Expression::behind(const Array& x, Index size) {
  const Recipe* recipe = x.buffer->recipe();
  if (recipe == nullptr || x.size() != size || !x.is_whole()) return nullptr;
  const auto* pending = dynamic_cast<const Expression*>(recipe);
  return pending != nullptr && pending->stands_alone ? nullptr : pending;
}

std::shared_ptr<Expression> Expression::on(std::vector<Term> others, Index new_rows,
                                           Index new_cols) const {
  auto same = std::make_shared<Expression>(device, op, std::move(others), argument_type, type,
                                           new_rows, new_cols);
  same->keeps_integers = keeps_integers;
  same->holds_a_warning = holds_a_warning;
  same->has_warned = has_warned;
  return same;
}

DeferredWarning Expression::possible_warning() const {
  if (op == nullptr) {
    const bool narrows = type == DType::integer && is_floating(type_of(arguments[0]));
    return narrows ? kOutsideIntegerRange : kNoWarning;
  }
  if (op->missing == Missing::warns_of_nan) return kNansProduced;
  const bool may_overflow = op->missing == Missing::arithmetic && !is_floating(argument_type);
  return may_overflow ? kIntegerOverflow : kNoWarning;
}

std::shared_ptr<Buffer> Expression::make() const { return computed(*this).buffer; }

std::vector<Array> Expression::inputs() const {
  const Census census(arguments, rows * cols);
  std::vector<Array> found;
  found.reserve(census.inputs().size());
  for (const Array* input : census.inputs()) {
    const auto is_same = [&](const Array& other) { return other.same_view_as(*input); };
    if (std::none_of(found.begin(), found.end(), is_same)) found.push_back(*input);
  }
  return found;
}

std::vector<Array> Expression::ready_inputs() const {
  std::vector<Array> found = inputs();
  bool may_have_changed = false;
  for (const Array& input : found) {
    if (input.buffer->recipe() == nullptr || is_streamed(input)) continue;
    // Several files may push each other off the device, but none of them is a step.
    may_have_changed |= input.buffer->origin() == nullptr;
    evaluate(input);
  }
  return may_have_changed ? ready_inputs() : found;  // which may now include a former step
}

bool Expression::fits_a_kernel() const { return Census(arguments, rows * cols).fits_a_kernel(); }

bool Expression::fits_beside(std::initializer_list<Index> blocks) const {
  Footprint footprint(device);
  for (const Array& input : ready_inputs()) footprint.add(*input.buffer);
  for (const Index bytes : blocks) footprint.add(bytes);
  return footprint.fits();
}

Array map(const Op& op, std::vector<Term> arguments, const Placement& where, Index rows,
          Index cols) {
  const bool draws = op.takes == Takes::stream;
  const DType taken = draws ? where.type : argument_type(op, arguments, where.device);
  const Op& step = is_complex(taken) ? complex_version(op) : op;
  const DType given = step.gives == Gives::logical   ? DType::logical
                      : step.gives == Gives::part    ? part_type(taken)
                      : step.gives == Gives::complex ? complex_type(taken)
                                                     : taken;
  // Rounding a large integer cannot move it past a small number.
  const bool is_settled = op.gives == Gives::logical && !where.device.info().has_double &&
                          std::any_of(arguments.begin(), arguments.end(), is_small_scalar);
  return pending(&step, std::move(arguments), taken, {where.device, given, where.home}, rows, cols,
                 op.takes != Takes::real && !draws && !is_settled);
}

Array map(std::string_view op, std::vector<Term> arguments, const Placement& where, Index rows,
          Index cols) {
  const Op& step = find_op(op, static_cast<int>(arguments.size()));
  return map(step, std::move(arguments), where, rows, cols);
}

Array map(std::string_view op, std::vector<Term> arguments, const Array& like) {
  return map(op, std::move(arguments), like.placement(), like.rows(), like.cols());
}

Array row_against_column(std::string_view op, const Array& like) {
  const Positions row{{like.rows(), like.cols(), 1, 0}};
  const Positions col{{like.rows(), like.cols(), 0, 1}};
  return map(op, {row, col}, like);
}

Array recycled(Term term, const Placement& where, Index rows, Index cols) {
  return pending(nullptr, {std::move(term)}, where.type, where, rows, cols, false);
}

Array widened(const Array& x, const Placement& where) {
  return pending(nullptr, {x}, where.type, where, x.rows(), x.cols(), true);
}

Expression reading(const Array& x, DType type) {
  settle({x}, x.device(), x.size());
  return {x.device(), nullptr, {x}, type, type, x.rows(), x.cols()};
}

void evaluate_unconsumed(Device& device) {
  // Weak, so that the garbage among them can be collected to make room for the rest.
  std::vector<std::weak_ptr<Buffer>> buffers;
  for (const auto& [expression, buffer] : unconsumed()) {
    if (&expression->device == &device) buffers.push_back(buffer);
  }
  for (const auto& weak : buffers) {
    const auto buffer = weak.lock();
    if (buffer && (buffer->recipe() == nullptr || !buffer->recipe()->streams())) buffer->evaluate();
  }
}

}  // namespace gpumat
