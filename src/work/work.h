#pragma once

#include <vector>

#include "array/array.h"

namespace gpumat {

// A matrix, or a block of one, that is pinned on the device for a factorisation to work on in
// place. Making one throws MemoryError if it does not fit.
class Work {
 public:
  // With undefined values.
  Work(const Placement& where, Index rows, Index cols);

  // With that value in every cell.
  static Work full(const Placement& where, Index rows, Index cols, double value);

  // The first rows and columns of an identity matrix.
  static Work identity(const Placement& where, Index rows, Index cols);

  // Host cells, or values column by column, in the type of `where`.
  static Work uploaded(const HostView& cells, const Placement& where);
  static Work uploaded(std::vector<double> values, const Placement& where, Index cols = 1);

  // A dense copy of `x`, in the type of `where`.
  static Work copy_of(const Array& x, const Placement& where);

  // `x` itself if it has that type, so it must only be read.
  static Work reading(const Array& x, DType type);

  const Array& array() const { return array_; }
  const Layout& layout() const { return array_.layout; }
  cl_mem memory() const { return pin_->memory(); }
  Device& device() const { return array_.device(); }
  Placement placement() const { return array_.placement(); }
  Index rows() const { return array_.rows(); }
  Index cols() const { return array_.cols(); }

  Work with(const Layout& layout) const { return {{array_.buffer, layout}, pin_}; }
  Work block(const Region& part) const { return with(layout().block(part)); }
  Work transposed() const { return with(layout().transposed()); }
  Work rows_from(Index first, Index count) const { return block({first, 0, count, cols()}); }
  Work cols_from(Index first, Index count) const { return block({0, first, rows(), count}); }

  // All that lies below and to the right of a cell, that cell included.
  Work from(Index row, Index col) const { return block({row, col, rows() - row, cols() - col}); }

  Work diagonal() const { return with(layout().diagonal()); }

  // One column, seen `count` times side by side.
  Work repeated(Index count) const {
    return with({rows(), count, layout().row_stride, 0, layout().offset});
  }

  // A dense copy of those columns, counted from 0.
  Work columns_at(std::vector<Index> positions) const;

  std::vector<double> values() const;

  // Of the same shape.
  void assign(const Work& source) const;

  // The part of `source` below its diagonal, with `diagonal` on that and zeros above it.
  void assign_lower(const Work& source, const Work& diagonal) const;

  void assign_times(const Work& source, double factor) const;

  // Only the cells on and above the diagonal: each of `source` times that of `factors`.
  void assign_scaled_upper(const Work& source, const Work& factors) const;

  // In all rows, or only down to the diagonal.
  void scale_columns(std::vector<double> factors, bool only_upper = false) const;

  // Becomes alpha a b + beta times itself. If `b` is the transpose of `a` and beta is not 0, only
  // the upper triangle is sure to change.
  void blend_product(double alpha, const Work& a, const Work& b, double beta) const;
  void assign_product(const Work& a, const Work& b) const { blend_product(1, a, b, 0); }
  void subtract_product(const Work& a, const Work& b) const { blend_product(-1, a, b, 1); }

  // Adds the arguments that MATRIX declares in prelude.cl.
  void add_to(std::vector<Argument>& arguments) const;

  cl_kernel kernel(const char* name, const ProgramSpec& program) const {
    return device().programs().kernel(name, program);
  }

 private:
  Work(Array array, std::shared_ptr<Pin> pin) : array_(std::move(array)), pin_(std::move(pin)) {}
  explicit Work(const Array& array) : Work(array, std::make_shared<Pin>(array.buffer)) {}

  // As in copy_block.cl.
  enum class Copying : std::uint8_t { plain, lower, scaled, scaled_upper };
  void copy(Copying how, const Work& source, const Work& other) const;

  Array array_;
  std::shared_ptr<Pin> pin_;
};

// The program of a file that follows strided.cl, for that type and so many work-items.
ProgramSpec strided_program(const char* file, DType type, Index threads, Defines defines = {});

ProgramSpec copying_program(const Placement& where);

// Runs `launch` with the largest work-group that the device will start it with, for a kernel that
// is one work-group in all.
void with_widest_group(Device& device, const std::function<void(Index threads)>& launch);

}  // namespace gpumat
