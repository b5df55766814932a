#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace gpumat {

// The type that an op converts its arguments to.
enum class Takes : std::uint8_t {
  number,   // the one they promote to, and at least integer
  real,     // the same, and at least floating
  whole,    // the same as real, for an op that leaves whole numbers as they are
  logical,  // logical
  choice,   // logical for the first, and for the others the one they promote to
  stream,   // random bits for the first, and for the others the type that is drawn
};

// The last two are the real and the complex type of that precision.
enum class Gives : std::uint8_t { same, logical, part, complex };

// What happens to NA and NaN.
enum class Missing : std::uint8_t {
  passes,        // a missing argument is the result
  warns_of_nan,  // that, and a new NaN is reported
  arithmetic,    // that, and a new integer NA is reported. In double the hardware sees to it.
  only_na,       // NA gives NA, and the code sees NaN
  in_code,       // the code sees them
};

// The files of inst/kernels that an op's code calls, in order. Each is included once for each type.
using Library = std::array<const char*, 5>;

struct Op {
  std::string_view name;
  int arity;
  Takes takes;
  Gives gives;
  Missing missing;
  // OpenCL C in the arguments a to e, which have the type T. Integers use the second if given.
  std::string_view code;
  std::string_view integer_code = {};
  Library library = {};
  int cost = 1;  // at worst, as a number of ops such as exp

  // Whether it is too costly to compute twice, or to have twice in a kernel.
  constexpr bool iterates() const { return cost > 1; }
};

const Op& find_op(std::string_view name, int arity);

// What the op does to complex numbers. Throws TypeError if base R refuses them.
const Op& complex_version(const Op& op);

}  // namespace gpumat
