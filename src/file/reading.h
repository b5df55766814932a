#pragma once

#include <any>
#include <optional>

#include "array/array.h"
#include "file/bytes.h"

namespace gpumat {

// A column-major matrix among some bytes. Each column starts at a whole byte.
struct Stored {
  std::shared_ptr<Bytes> bytes;
  Index offset, rows, cols;
  DType type;

  // If it is not 0, a cell is a code of so many bits, the first in the lowest. It stands for that
  // value of `table`, or without one for itself.
  int code_bits = 0;
  std::optional<Array> table = std::nullopt;

  // For saving it as a reference to its file. Only the bindings know its type.
  std::any description = {};
};

// A matrix of the gpu family that reads them when it needs to. Codes cross the bus as they are.
Array stored_matrix(const Stored& stored, Device& device);

// The description of the matrix that `buffer` holds, or null.
const std::any* description_of(const Buffer& buffer);

}  // namespace gpumat
