#pragma once

// A step of a recording. R/compile-tape.R writes them, as lists with the names of these fields.

#include <memory>
#include <vector>

#include "fuse/expression.h"
#include "index/selection.h"
#include "replay/form.h"
#include "replay/surroundings.h"

namespace gpumat {

enum class Action : std::uint8_t {
  constant,   // `object`, or a copy of it if `flag` is set
  option,     // the one named `object`
  variable,   // the one named `object`, as found from `environment`
  supply,     // whether the argument named `object` was given, or is the `default_code`
  argument,   // the one named `object`
  element,    // of a list, at `margin`
  list,       // of its inputs, with the attributes of `object`
  call,       // `object`, on its inputs as .1, .2 and so on. Unless `is_quiet`, it is in quietly()
  guard,      // its input, to be checked. It is a mere check, and no condition, if `flag` is set
  finite,     // that its input is. With `flag` it is a Cholesky factor, whose diagonal tells
  operand,    // its input as cells on the device, of `type`, or as a key if `op` is "key"
  positions,  // its input as a subscript, and whether that is from 1 to `rows`
  primitive,  // `run`, on operands and positions
  result,     // cells as the R object that `form` describes
  output,     // its input, which is the function's value, and is visible if `flag` is set
};

// What a step has given on the device. R's objects are kept apart, where its collector sees them.
struct Value {
  Value() noexcept {}  // NOLINT(modernize-use-equals-default): a replay would fill each with zeros
  Value(std::optional<Term> cells, std::optional<Offsets> positions)
      : cells(std::move(cells)), positions(std::move(positions)) {}

  std::optional<Term> cells;
  std::optional<Offsets> positions;  // from 0
  const Form* form = nullptr;
};

using Inputs = std::vector<const Value*>;

struct Step {
  explicit Step(SEXP written);

  bool does_the_same_as(const Step& other) const { return are_identical(deed, other.deed); }
  bool expects_the_same_as(const Step& other) const;
  bool accepts(SEXP value) const;

  Placement placement() const { return {*device, type, home}; }

  // The list that holds all of its R objects. Whoever has the step must keep that alive.
  SEXP written;

  // What it does.
  SEXP deed;
  Action action;
  std::vector<int> inputs;  // earlier steps, from 0
  SEXP object, environment, default_code;
  Search search;
  bool draws, is_quiet, is_constant, is_trusted, is_eager;

  // As in bridge/primitives.h, and the placement and shape of its result.
  Array (*run)(const Step&, const Inputs&) = nullptr;
  std::string op;
  bool flag;
  int margin;
  Device* device = nullptr;
  DType type = DType::logical;
  Home home = Home::device;
  Index rows, cols;

  // The later steps hold only for a value of this form, or for this very value.
  std::optional<Form> form;
  SEXP expected;  // a list of that value, or NULL

  // The last step that reads its value, in any recording that shares it.
  int last_use = 0;

  // What it made of its input last time, and the fingerprint of that input if it was plain.
  struct Memo {
    Value value;
    std::uint64_t fingerprint = 0;
  };
  mutable std::optional<Memo> memo;
};

// Recordings share their steps for as long as they agree.
using Recording = std::vector<std::shared_ptr<Step>>;

}  // namespace gpumat
