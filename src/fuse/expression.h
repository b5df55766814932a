#pragma once

// Element-wise results are pending until something needs their memory. Until then an Array's
// Buffer holds an Expression as its recipe, and later operations take it into their own kernels.

#include <array>
#include <cstdint>
#include <optional>
#include <variant>
#include <vector>

#include "array/streaming.h"
#include "fuse/ops.h"

namespace gpumat {

// A number that reaches the kernel as an argument, so that a new value needs no new build.
struct Scalar {
  DType type;
  AnyCell bits{};

  Scalar(const HostView& value, DType as);
  static Scalar na(DType type);
  static Scalar of(std::int32_t value);
  static Scalar of(double value, DType type) {
    return {{&value, DType::float64, Layout::dense(1, 1)}, type};
  }
};

using RandomKey = std::array<std::uint32_t, 2>;

// An integer matrix that takes no memory: each cell holds its own position in `layout`. With a
// key, it holds the stream of random bits for that position, which only a drawing op can take.
struct Positions {
  Layout layout;
  std::optional<RandomKey> key = std::nullopt;
};

// An Array with fewer cells than the result is recycled.
using Term = std::variant<Array, Scalar, Positions>;

DType type_of(const Term& term);

class Expression final : public MatrixRecipe {
 public:
  // Without an op, it converts its one argument to `type`.
  Expression(Device& device, const Op* op, std::vector<Term> arguments, DType argument_type,
             DType type, Index rows, Index cols);
  ~Expression() override;

  // The Expression that a kernel may compute in place of reading this term, or null.
  static const Expression* behind(const Term& term, Index size);
  static const Expression* behind(const Array& x, Index size);

  std::shared_ptr<Buffer> make() const override;

  bool streams() const override { return follows_a_file; }
  bool can_make(const Layout& cells) const override;
  Array part(const Layout& cells, Pipeline& pipeline) const override;

  // The Arrays that its kernel would read, each listed once.
  std::vector<Array> inputs() const override;

  // The same, once those that are not streamed have been evaluated.
  std::vector<Array> ready_inputs() const;

  // False only for one that was not made by map(), which sees to that.
  bool fits_a_kernel() const;

  // Whether the device can hold the inputs beside new blocks of these sizes.
  bool fits_beside(std::initializer_list<Index> blocks) const;

  // The same step on other arguments, such as parts of its own.
  std::shared_ptr<Expression> on(std::vector<Term> others, Index new_rows, Index new_cols) const;

  // What base R may warn of in this step alone.
  DeferredWarning possible_warning() const;

  const Op* const op;
  const std::vector<Term> arguments;
  const DType argument_type;
  mutable int times_computed = 0;

  // It reads a file, or is a step beside one that does.
  mutable bool follows_a_file = false;

  // No other kernel may take it in, though it is too large to be evaluated.
  mutable bool stands_alone = false;

  // Whether this step or a pending one before it may still warn, and whether it has had its turn.
  mutable bool holds_a_warning = false, has_warned = false;

  // On a device without doubles: an integer that a float cannot hold is refused, not rounded.
  bool keeps_integers = false;
};

// Applies an op to arguments that recycle to rows x cols. Only a draw takes its type from `where`.
Array map(const Op& op, std::vector<Term> arguments, const Placement& where, Index rows,
          Index cols);

// The same for the op of that name, or with the placement and the shape of `like`.
Array map(std::string_view op, std::vector<Term> arguments, const Placement& where, Index rows,
          Index cols);
Array map(std::string_view op, std::vector<Term> arguments, const Array& like);

// Compares each cell's row number with its column number.
Array row_against_column(std::string_view op, const Array& like);

// The term as a dense rows x cols matrix of the type and home of `where`.
Array recycled(Term term, const Placement& where, Index rows, Index cols);

// The same for `x` in its own shape, where base R's conversion would lose nothing.
Array widened(const Array& x, const Placement& where);

// An Expression for a kernel that consumes `x`, such as a reduction.
Expression reading(const Array& x, DType type);

inline void evaluate(const Array& x) { x.buffer->evaluate(); }

// Evaluates the pending results on a device that no other operation has consumed.
void evaluate_unconsumed(Device& device);

}  // namespace gpumat
