#include "bridge/operands.h"

#include "bridge/plain_results.h"
#include "bridge/vectors.h"
#include "core/error.h"
#include "core/profiler.h"
#include "fuse/convert.h"

namespace gpumat {
namespace {

// A plain result's copy on the device, in the type of `where`.
std::optional<Array> recalled(SEXP operand, const Placement& where) {
  std::optional<Array> copy = remembered_copy(operand, where.device);
  if (!copy || copy->type() == where.type) return copy;
  return recycled(*copy, where, copy->rows(), copy->cols());
}

}  // namespace

Placement common_placement(const std::vector<SEXP>& operands) {
  Device* device = nullptr;
  Home home = Home::host;
  DType ours = DType::logical;
  DType theirs = DType::logical;
  for (SEXP operand : operands) {
    if (!is_dense(operand)) {
      theirs = promote(theirs, type_of(operand));
      continue;
    }
    const Array array = array_of(operand);
    if (device != nullptr && device != &array.device()) {
      const int first = device->index() + 1;
      throw DeviceError(text("The operands are on contexts ", first, " and ",
                             array.device().index() + 1,
                             ". Move one with vclMatrix(x, ctx_id = ", first, ")."));
    }
    device = &array.device();
    home = std::max(home, array.home());
    ours = promote(ours, array.type());
  }
  if (device == nullptr) throw ArgumentError("No operand is on a device.");
  return {*device, device->supported(promote_with_base(ours, theirs)), home};
}

Placement floating_placement(const std::vector<SEXP>& operands) {
  Placement where = common_placement(operands);
  where.type = where.device.supported(real_type(where.type));
  return where;
}

Shape recycled_shape(const Op& op, Shape x, Shape y) {
  if (x.rank != y.rank && op.gives == Gives::same) {
    Shape& matrix = x.rank == Rank::matrix ? x : y;
    const Index other = (x.rank == Rank::matrix ? y : x).size();
    if (matrix.size() == 1 && other != 1) matrix.rank = Rank::vector;
    if (matrix.size() == 1 && other > 1) {
      warn("Recycling array of length 1 in array-vector arithmetic is deprecated. Use c().");
    }
  }
  const auto refuse = [&](std::string_view what) {
    return ShapeError(text(what, " in `", op.name, "`: the left side is ", x.describe(),
                           " but the right is ", y.describe(), "."));
  };
  if (x.rank == Rank::matrix && y.rank == Rank::matrix) {
    if (x.rows != y.rows || x.cols != y.cols) throw refuse("non-conformable arrays");
    return x;
  }
  const auto [shorter, longer] = std::minmax({x.size(), y.size()});
  const Index size = shorter == 0 ? 0 : longer;
  const Shape& matrix = x.rank == Rank::matrix ? x : y;
  const bool keeps_dim = matrix.rank == Rank::matrix && (size > 0 || matrix.size() == 0);
  if (keeps_dim && matrix.size() != size) throw refuse("dims do not match the length of object");
  if (size > 0 && longer % shorter != 0) {
    warn("longer object length is not a multiple of shorter object length");
  }
  return keeps_dim ? matrix : Shape{size, 1, Rank::vector};
}

Array operand_array(SEXP operand, const Placement& where) {
  if (is_dense(operand)) return array_of(operand);
  if (std::optional<Array> copy = recalled(operand, where)) return *copy;
  const OpScope scope("operand");
  // Converting on the way up spares a copy on the host.
  const Home home = type_of(operand) == where.type ? Home::host : Home::device;
  return from_host({where.device, where.type, home}, borrow(operand), type_of(operand),
                   layout_of(operand));
}

Term operand_term(SEXP operand, const Placement& where) {
  if (is_dense(operand)) return array_of(operand);
  const DType own = type_of(operand);
  const DType type = is_floating(own) ? where.type : own;
  if (Rf_xlength(operand) == 1) return Scalar(view_of(operand), type);
  if (std::optional<Array> copy = recalled(operand, {where.device, type, where.home})) return *copy;
  // A pending result owns what it reads, since other packages write to vectors by reference.
  const Array x =
      from_host({where.device, type, Home::device}, borrow(operand), own, layout_of(operand));
  if (x.buffer->host_copy() && x.buffer->host_copy()->is_borrowed()) x.buffer->write_on_host();
  return x;
}

Array broadcast(Term term, const Placement& where, Index rows, Index cols, bool by_row) {
  if (auto* array = std::get_if<Array>(&term); array != nullptr && by_row && array->size() > 1) {
    const Array line = reshaped(*array, cols, 1);
    *array = {line.buffer, {rows, cols, 0, line.layout.row_stride, line.layout.offset}};
  }
  return recycled(std::move(term), where, rows, cols);
}

Rcpp::RObject base_vector(const Array& x) {
  const OpScope scope("read");
  evaluate_unless_streamed(x);
  Rcpp::RObject values = allocate_vector(x.type(), x.size());
  HostView target = view_of(values);
  target.layout = Layout::dense(x.rows(), x.cols());
  to_host(x, target);
  return values;
}

}  // namespace gpumat
