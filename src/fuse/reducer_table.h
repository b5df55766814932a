#pragma once

#include <string_view>

#include "array/array.h"
#include "fuse/ops.h"

namespace gpumat {

// One of the reducers of inst/kernels/reducer_steps.cl, and the types that it takes and gives.
struct Reducer {
  enum class Result : std::uint8_t { same, logical, integer, wide, position };

  std::string_view name;
  std::string_view code;  // its name in reducer_steps.cl
  Takes takes;
  Result result;

  DType value_type(const Array& x) const;
  DType result_type(const Array& x) const;
  bool ignores_order() const { return result != Result::position; }
};

const Reducer& find_reducer(std::string_view name);

}  // namespace gpumat
