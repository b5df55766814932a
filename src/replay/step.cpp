#include "replay/step.h"

#include <cstring>

#include "bridge/vectors.h"
#include "replay/device_steps.h"

namespace gpumat {
namespace {

// In the order of their enums.
constexpr std::array<std::string_view, 15> kActionNames{
    "constant", "option", "variable", "supply",    "argument",  "element", "list",  "call",
    "guard",    "finite", "operand",  "positions", "primitive", "result",  "output"};
constexpr std::array<std::string_view, 3> kSearchNames{"value", "function", "here_only"};

SEXP field_of(SEXP list, const char* name) {
  SEXP names = Rf_getAttrib(list, R_NamesSymbol);
  for (R_xlen_t i = 0; i < Rf_xlength(names); i++) {
    if (std::strcmp(CHAR(STRING_ELT(names, i)), name) == 0) return VECTOR_ELT(list, i);
  }
  return R_NilValue;
}

template <class T>
T field_of(SEXP list, const char* name, T otherwise) {
  SEXP value = field_of(list, name);
  return Rf_isNull(value) ? otherwise : Rcpp::as<T>(value);
}

template <class Enum, class Names>
Enum named(const Names& names, const std::string& name) {
  return static_cast<Enum>(std::find(names.begin(), names.end(), name) - names.begin());
}

}  // namespace

Step::Step(SEXP written)
    : written(written),
      deed(field_of(written, "deed")),
      action(named<Action>(kActionNames, field_of<std::string>(deed, "action", ""))),
      inputs(field_of<std::vector<int>>(deed, "inputs", {})),
      object(field_of(deed, "object")),
      environment(field_of(deed, "environment")),
      default_code(field_of(deed, "default_code")),
      search(named<Search>(kSearchNames, field_of<std::string>(deed, "search", "value"))),
      draws(field_of(deed, "draws", false)),
      is_quiet(field_of(deed, "is_quiet", false)),
      is_constant(field_of(deed, "is_constant", false)),
      is_trusted(field_of(deed, "is_trusted", false)),
      is_eager(field_of(deed, "is_eager", false)),
      op(field_of<std::string>(deed, "op", "")),
      flag(field_of(deed, "flag", false)),
      margin(field_of(deed, "margin", 0)),
      rows(static_cast<Index>(field_of(deed, "rows", 1.0))),
      cols(static_cast<Index>(field_of(deed, "cols", 1.0))),
      expected(field_of(written, "expected")) {
  for (int& input : inputs) input--;
  if (action == Action::primitive) run = find_primitive(field_of<std::string>(deed, "name", ""));
  if (const int context = field_of(deed, "context", 0); context > 0) {
    device = &device_of_context(context);
    type = device->supported(parse_type(field_of<std::string>(deed, "type", "integer")));
    home = field_of<std::string>(deed, "family", "vcl") == "gpu" ? Home::host : Home::device;
  }
  if (SEXP pointer = field_of(written, "form"); !Rf_isNull(pointer)) {
    form = *Rcpp::XPtr<Form>(pointer);
  }
}

bool Step::expects_the_same_as(const Step& other) const {
  return form == other.form && are_identical(expected, other.expected);
}

bool Step::accepts(SEXP value) const {
  if (expected != R_NilValue) return are_identical(value, VECTOR_ELT(expected, 0));
  return !form || form->describes(value);
}

}  // namespace gpumat
