#pragma once

// All that the source of a generated kernel depends on. Each launch makes an outline, and only a
// new one is written out as text.

#include <string>
#include <tuple>
#include <vector>

#include "device/program_spec.h"
#include "fuse/ops.h"

namespace gpumat {

// Where the cell that a kernel is at lies in an operand. The first takes an offset, the second
// two strides too, and the last two extents as well.
enum class Addressing : std::uint8_t { dense, strided, recycled };

// One value of a kernel, or a `store` of one beside the result. Those and the leaves take the
// kernel's parameters, in the order of their lines.
struct Line {
  enum class Kind : std::uint8_t { scalar, array, positions, stream, supplied, step, store };

  Kind kind;
  DType type;
  Addressing addressing = Addressing::dense;

  // Of a step, as in its Expression.
  DType argument_type = DType::logical;
  bool keeps_integers = false, has_warned = false;
  std::uint8_t possible_warning = 0;
  std::array<std::uint16_t, 5> arguments{};  // earlier lines
  const Op* op = nullptr;

  auto fields() const {
    return std::tie(kind, type, addressing, argument_type, keeps_integers, has_warned,
                    possible_warning, arguments, op);
  }
  bool operator==(const Line& other) const { return fields() == other.fields(); }
};

// The last line is the result.
using Outline = std::vector<Line>;

// An outline as OpenCL C, in the form that inst/kernels/fused.cl describes.
struct ChainSource {
  std::string name;  // short, and unlike any other's
  std::string code;
  std::vector<std::pair<const char*, DType>> libraries;
  std::string op_names;
  int ops = 0, cost = 0, possible_warnings = 0;
  DType widest_type = DType::logical;
};

// It lasts as long as the process, as the kernels do.
const ChainSource& source_of(const Outline& outline);

}  // namespace gpumat
