#pragma once

// The steps that work on a device. They call what the bindings call, so fusion, tiles and files
// need no code here.

#include "replay/assumptions.h"
#include "replay/step.h"

namespace gpumat {

decltype(Step::run) find_primitive(std::string_view name);

// The two kinds of step that take either an R `object` or, if that is NULL, an earlier step's
// cells. Each remembers its work, so data that stays the same is uploaded and checked once.
Term operand_for(const Step& step, SEXP object, const Value& input);

// Nothing unless all are in range and, if the step's flag is set, known to differ. Those on the
// device are assumed to be in range if `may_assume`.
std::optional<Offsets> positions_for(const Step& step, SEXP object, const Value& input,
                                     Assumptions& assumptions, bool may_assume);

void assume_finite(const Step& step, const Value& input, Assumptions& assumptions);

// The cells in the step's shape.
Array array_for(const Step& step, const Value& input);

}  // namespace gpumat
