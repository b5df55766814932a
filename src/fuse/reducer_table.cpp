#include "fuse/reducer_table.h"

#include <climits>

#include "core/error.h"

namespace gpumat {
namespace {

using Result = Reducer::Result;

constexpr Reducer kReducers[] = {
    {"sum", "sum", Takes::real, Result::same},
    {"mean", "mean", Takes::real, Result::same},
    {"prod", "prod", Takes::real, Result::same},
    {"complex_prod", "complex_prod", Takes::real, Result::same},
    {"integer_sum", "integer_sum", Takes::number, Result::integer},
    {"wide_integer_sum", "integer_sum", Takes::number, Result::wide},
    {"min", "min", Takes::number, Result::same},
    {"max", "max", Takes::number, Result::same},
    {"which_min", "which_min", Takes::number, Result::position},
    {"which_max", "which_max", Takes::number, Result::position},
    {"which_max_last", "which_max_last", Takes::number, Result::position},
    {"any", "any", Takes::logical, Result::logical},
    {"all", "all", Takes::logical, Result::logical},
};

}  // namespace

const Reducer& find_reducer(std::string_view name) {
  for (const Reducer& reducer : kReducers) {
    if (reducer.name == name) return reducer;
  }
  throw ArgumentError(text("There is no reducer \"", name, "\"."));
}

DType Reducer::value_type(const Array& x) const {
  if (takes == Takes::logical) return DType::logical;
  if (is_complex(x.type()) != (name == "complex_prod")) {
    throw TypeError(text("`", name, "` does not take the type ", gpumat::name(x.type()), "."));
  }
  const DType number = promote(x.type(), DType::integer);
  return takes == Takes::real ? x.device().supported(real_type(number)) : number;
}

DType Reducer::result_type(const Array& x) const {
  if (result == Result::same) return value_type(x);
  if (result == Result::logical) return DType::logical;
  const bool wide = result == Result::wide || (result == Result::position && x.size() > INT_MAX);
  return wide && x.device().info().has_double ? DType::float64 : DType::integer;
}

}  // namespace gpumat
