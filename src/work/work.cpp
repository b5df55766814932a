#include "work/work.h"

#include "blas/choice.h"
#include "core/error.h"
#include "fuse/convert.h"
#include "fuse/expression.h"
#include "index/selection.h"

namespace gpumat {

Work::Work(const Placement& where, Index rows, Index cols)
    : Work(uninitialised(where, rows, cols)) {}

Work Work::full(const Placement& where, Index rows, Index cols, double value) {
  Work x(where, rows, cols);
  const Scalar cell = Scalar::of(value, where.type);
  if (x.array_.size() > 0) where.device.fill(x.memory(), &cell.bits, where.type, rows * cols);
  return x;
}

Work Work::identity(const Placement& where, Index rows, Index cols) {
  Work x = full(where, rows, cols, 0);
  x.diagonal().assign(full(where, std::min(rows, cols), 1, 1));
  return x;
}

Work Work::uploaded(const HostView& cells, const Placement& where) {
  Work x(where, cells.layout.rows, cells.layout.cols);
  where.device.transfers().upload(cells, x.memory(), where.type);
  return x;
}

Work Work::uploaded(std::vector<double> values, const Placement& where, Index cols) {
  const Layout cells = Layout::dense(static_cast<Index>(values.size()) / cols, cols);
  return uploaded(HostView{values.data(), DType::float64, cells}, where);
}

Work Work::copy_of(const Array& x, const Placement& where) {
  Work copy(where, x.rows(), x.cols());
  copy.assign(reading(x, where.type));
  return copy;
}

Work Work::reading(const Array& x, DType type) {
  return Work(converted(x, {x.device(), type, x.home()}));
}

Work Work::columns_at(std::vector<Index> positions) const {
  for (Index& position : positions) position *= layout().col_stride;
  const Selection cells{Selection::of(layout()).rows, Offsets::from(std::move(positions))};
  return Work(gather(array_.buffer, cells, array_.home()));
}

std::vector<double> Work::values() const {
  std::vector<double> values(array_.size());
  const Array dense = layout().is_dense() ? array_ : copy_of(array_, placement()).array_;
  to_host(dense, {values.data(), DType::float64, Layout::dense(rows(), cols())});
  return values;
}

void Work::assign(const Work& source) const { copy(Copying::plain, source, source); }

void Work::assign_lower(const Work& source, const Work& diagonal) const {
  copy(Copying::lower, source, diagonal);
}

void Work::assign_times(const Work& source, double factor) const {
  copy(Copying::scaled, source, full(placement(), 1, 1, factor).with({rows(), cols(), 0, 0}));
}

void Work::scale_columns(std::vector<double> factors, bool only_upper) const {
  copy(only_upper ? Copying::scaled_upper : Copying::scaled, *this,
       uploaded(std::move(factors), placement()).repeated(rows()).transposed());
}

void Work::assign_scaled_upper(const Work& source, const Work& factors) const {
  copy(Copying::scaled_upper, source, factors);
}

void Work::copy(Copying how, const Work& source, const Work& other) const {
  if (array_.size() == 0) return;
  std::vector<Argument> arguments;
  for (const Work* matrix : {this, &source, &other}) matrix->add_to(arguments);
  arguments.insert(arguments.end(), {rows(), cols(), static_cast<cl_int>(how)});
  device().launch_per_item(kernel("copy_block", copying_program(placement())), array_.size(),
                           arguments, 2 * array_.bytes());
}

void Work::blend_product(double alpha, const Work& a, const Work& b, double beta) const {
  if (array_.size() == 0) return;
  if (rows() > 1 && layout().row_stride != 1) {
    return transposed().blend_product(alpha, b.transposed(), a.transposed(), beta);
  }
  run_product({a.array_, b.array_, array_, a.memory(), b.memory(), memory(),
               b.array_.same_view_as(a.array_.transposed()), alpha, beta});
}

void Work::add_to(std::vector<Argument>& arguments) const {
  const Layout& x = layout();
  arguments.insert(arguments.end(), {memory(), x.offset, x.row_stride, x.col_stride});
}

ProgramSpec strided_program(const char* file, DType type, Index threads, Defines defines) {
  return {{"strided.cl", file}, defines.set("T", type).set("THREADS", threads)};
}

ProgramSpec copying_program(const Placement& where) {
  return strided_program("copy_block.cl", where.type, where.device.group_size());
}

void with_widest_group(Device& device, const std::function<void(Index)>& launch) {
  constexpr Index kWidest = 1024;
  const bool may_widen = device.info().kind == "gpu" && device.info().max_group_size >= kWidest;
  for (Index threads = may_widen ? kWidest : device.group_size();; threads /= 2) {
    try {
      return launch(threads);
    } catch (const KernelRefused&) {
      if (threads <= device.group_size()) throw;
    }
  }
}

}  // namespace gpumat
