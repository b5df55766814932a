#pragma once

#include <string_view>

#include "array/array.h"

namespace gpumat {

// Kernel code that gathers the left operand of a product, as gemm_tiled.cl allows. That operand's
// layout then says only which way its memory runs, and how that is aligned.
struct Gathering {
  std::vector<Source> sources;
  Defines defines;
  std::vector<Argument> arguments;
};

// c = a * b. All three are pinned, not empty and of one floating type. Each has a unit stride or
// is a single line, and `c` is column-major. Engines read `c` only to subtract from it.
struct Product {
  Array a, b, c;
  cl_mem a_memory, b_memory, c_memory;
  bool symmetric;  // `b` is the transpose of `a`

  // c -= a * b instead. If that is symmetric, only the upper triangle of `c` is sure to change.
  bool subtracts = false;

  // Only the tiled engine's gemm() takes one.
  const Gathering* gathering = nullptr;

  Device& device() const { return c.device(); }
  DType type() const { return c.type(); }
  Index m() const { return c.rows(); }
  Index n() const { return c.cols(); }
  Index k() const { return a.cols(); }
  double operations() const { return static_cast<double>(c.size()) * static_cast<double>(k()); }
  double seconds_at_worst() const { return device().seconds_at_worst(operations(), type()); }
  Index bytes() const {
    return std::min(a.bytes(), a.buffer->bytes()) + (symmetric ? 0 : b.bytes()) + c.bytes();
  }
};

// A way of multiplying. An engine may decline a product that it would get wrong, or cannot start,
// by returning false. The next engine then takes it.
class Engine {
 public:
  virtual std::string_view name() const = 0;
  virtual bool runs_on(const DeviceInfo& device) const = 0;

  // Whether it is the faster of itself and the engines after it.
  virtual bool is_fastest_for(const Product& product) const = 0;

  // If the product is symmetric, this is syrk: half the work, and an exactly symmetric result.
  virtual bool gemm(const Product& product) const = 0;

  // `b` and `c` are single columns, and `c` is contiguous.
  virtual bool gemv(const Product& product) const = 0;

 protected:
  ~Engine() = default;
};

const Engine& tensor_engine();
const Engine& host_engine();
const Engine& clblast_engine();
const Engine& tiled_engine();  // runs everywhere, and never declines

}  // namespace gpumat
