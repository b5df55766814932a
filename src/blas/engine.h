#pragma once

#include <cmath>
#include <string>
#include <string_view>
#include <vector>

#include "array/array.h"

namespace gpumat {

// Kernel code that gathers the left operand of a product, as gemm_tiled.cl allows. That operand's
// layout then says only which way its memory runs, and how that is aligned.
struct Gathering {
  std::vector<Source> sources;
  Defines defines;
  std::vector<Argument> arguments;
};

// With this beta, a stand-in that always scales leaves even the sign of a zero as it is.
inline constexpr double kNoBeta = -0.0;

// c = alpha * a * b + beta * c. All three are pinned and not empty. Each has a unit stride or is a
// single line, and `c` is column-major and of a floating type.
struct Product {
  Array a, b, c;
  cl_mem a_memory = nullptr, b_memory = nullptr, c_memory = nullptr;

  // Then it is half the work, and the result is exactly symmetric. Unless beta is 0, only the upper
  // triangle of `c` is sure to change.
  bool symmetric = b.same_view_as(a.transposed());

  double alpha = 1;
  double beta = 0;  // if it is 0, `c` is never read

  // Only the tiled engine takes one.
  const Gathering* gathering = nullptr;

  // Then the device has been cleared for it, and more scratch memory spills nothing.
  bool is_in_tiles = false;

  // Then it waits for its fastest kernels.
  bool is_on_trial = false;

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

  bool is_plain() const { return alpha == 1 && beta == 0; }
  bool is_mixed() const { return a.type() != type() || b.type() != type(); }

  // A matrix times a vector, either way round, into a contiguous vector.
  bool is_gemv() const {
    return (m() == 1 || n() == 1) && is_plain() && c.layout.is_dense() && gathering == nullptr;
  }

  // The same with `b` and `c` as single columns.
  Product with_columns() const {
    if (n() == 1) return *this;
    return {b.transposed(), a.transposed(), c.transposed(), b_memory, a_memory, c_memory, false};
  }

  // Some cells of `c`, over a stretch of k. The stretches after the first add to what is there.
  Product part(const Region& cells, Index first, Index depth) const {
    Product part = *this;
    part.a = a.block({cells.row, first, cells.rows, depth});
    part.b = b.block({first, cells.col, depth, cells.cols});
    part.c = c.block(cells);
    part.symmetric = symmetric && cells.row == cells.col && cells.rows == cells.cols;
    if (first > 0) part.beta = 1;
    return part;
  }

  // As Programs has it. The engines' estimates of the loss say nothing of a CPU.
  bool lets_stand_in(const ProgramSpec& special, double lost_microseconds) const {
    const bool is_timed = is_on_trial || std::isinf(device().tuning().products(type()).gain);
    return !is_timed && device().programs().lets_stand_in(
                            special, device().info().kind == "gpu" ? lost_microseconds : HUGE_VAL);
  }

  // Alpha or beta, as a kernel takes it.
  Argument scalar(double value) const {
    return type() == DType::float64 ? Argument(value) : Argument(static_cast<float>(value));
  }
};

// A way to set an engine up, which gpuTune() may time. A choice is stored under its name.
struct Candidate {
  std::string name;
  ProductTuning tuning;
};

// A way of multiplying. blas/choice.cpp lists them all, and knows of each only what it says here.
class Engine {
 public:
  virtual std::string_view name() const = 0;
  virtual bool runs_on(const DeviceInfo& /*device*/) const { return true; }

  // A native engine multiplies in the product's own type, and gets its operands in that type. Any
  // other reads them as they are stored, and relies on the native ones for what it cannot do.
  virtual bool is_native() const { return true; }

  // The next three judge by the shapes alone, so the product need not be pinned yet.
  virtual bool accepts(const Product& /*product*/) const { return true; }

  // Whether it is faster than the engines after it.
  virtual bool is_fastest_for(const Product& product) const = 0;

  // The bytes of device memory that it needs beside the operands to run at its speed.
  virtual Index scratch(const Product& /*product*/) const { return 0; }

  // Its untuned kernel shapes for a device, fastest first.
  virtual std::vector<KernelShape> shapes(const DeviceInfo& /*device*/, DType /*type*/) const {
    return {};
  }

  virtual std::vector<Candidate> candidates(const DeviceInfo& /*device*/) const { return {}; }

  // Has the programs built that it could not do such a product without.
  virtual void foresee(const Product& /*product*/) const {}

  // False if the values or the driver made it decline. The next engine then takes the product.
  virtual bool multiply(const Product& product) const = 0;

 protected:
  ~Engine() = default;
};

const Engine& residue_engine();
const Engine& tensor_engine();
const Engine& host_engine();
const Engine& clblast_engine();
const Engine& tiled_engine();  // runs everywhere, and never declines

}  // namespace gpumat
