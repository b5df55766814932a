#include "r_operands.h"

#include "core/error.h"
#include "core/profiler.h"
#include "r_vectors.h"

namespace gpumat {

Placement common_placement(const std::vector<SEXP>& operands) {
  Device* device = nullptr;
  Home home = Home::host;
  DType ours = DType::logical;
  DType theirs = DType::logical;
  for (SEXP operand : operands) {
    if (!is_object(operand)) {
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
  return {*device, device->supported(ours == DType::float32 ? ours : promote(ours, theirs)), home};
}

Placement floating_placement(const std::vector<SEXP>& operands) {
  Placement where = common_placement(operands);
  if (!is_floating(where.type)) where.type = where.device.supported(DType::float64);
  return where;
}

Array operand_array(SEXP operand, const Placement& where) {
  if (is_object(operand)) return array_of(operand);
  const OpScope scope("operand");
  // Converting on the way up spares a copy on the host.
  const Home home = type_of(operand) == where.type ? Home::host : Home::device;
  return from_host({where.device, where.type, home}, borrow(operand), type_of(operand),
                   layout_of(operand));
}

Term operand_term(SEXP operand, const Placement& where) {
  if (is_object(operand)) return array_of(operand);
  const DType own = type_of(operand);
  const DType type = is_floating(own) ? where.type : own;
  if (Rf_xlength(operand) == 1) return Scalar(view_of(operand), type);
  return from_host({where.device, type, Home::host}, borrow(operand), own, layout_of(operand));
}

Rcpp::RObject base_vector(const Array& x) {
  const OpScope scope("read");
  x.buffer->evaluate();
  Rcpp::RObject values = allocate_vector(x.type(), x.size());
  HostView target = view_of(values);
  target.layout = Layout::dense(x.rows(), x.cols());
  to_host(x, target);
  return values;
}

}  // namespace gpumat
