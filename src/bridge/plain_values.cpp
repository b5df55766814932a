#include "bridge/plain_values.h"

#include "bridge/operands.h"
#include "bridge/vectors.h"
#include "device/system.h"
#include "fuse/convert.h"
#include "memory/host_room.h"
#include "memory/host_runtime.h"

namespace gpumat {
namespace {

constexpr Index kMostCellsOnHeap = 1 << 17;
constexpr Index kLeastAllowance = Index{256} << 20;

// R does not count these bytes, so it is asked to collect when they pass the allowance.
Index bytes_outside = 0;
Index allowance = kLeastAllowance;

struct ValuesOutside {
  ValuesOutside(Index length, Index bytes)
      : data(::operator new(bytes)), length(length), bytes(bytes) {
    system::advise_large_pages(data, bytes);
    bytes_outside += bytes;
  }
  ValuesOutside(const ValuesOutside&) = delete;
  ValuesOutside& operator=(const ValuesOutside&) = delete;
  ~ValuesOutside() {
    ::operator delete(data);
    bytes_outside -= bytes;
  }

  void* data;
  Index length, bytes;
};

ValuesOutside* outside(SEXP values) {
  return static_cast<ValuesOutside*>(R_ExternalPtrAddr(values));
}

void free_outside(SEXP values) {
  delete outside(values);
  R_ClearExternalPtr(values);
}

void collect_past_allowance() {
  if (bytes_outside <= allowance) return;
  collect_garbage(Collection::minor);
  if (bytes_outside > allowance * 3 / 4) {
    collect_garbage(Collection::full);
    allowance = std::max(kLeastAllowance, 2 * bytes_outside);
  }
}

}  // namespace

Rcpp::RObject plain_values(const Array& x) {
  if (x.size() <= kMostCellsOnHeap) return base_vector(x);
  const OpScope scope("read");
  evaluate_unless_streamed(x);
  const DType type = type_of(allocate_vector(x.type(), 0));
  collect_past_allowance();
  reserve_on_host(x.size() * size_of(type));
  auto values = std::make_unique<ValuesOutside>(x.size(), x.size() * size_of(type));
  to_host(x, {values->data, type, Layout::dense(x.rows(), x.cols())});
  Rcpp::RObject pointer = R_MakeExternalPtr(values.release(), R_NilValue, R_NilValue);
  R_RegisterCFinalizerEx(pointer, free_outside, FALSE);
  return pointer;
}

void* data_in(SEXP values) {
  return TYPEOF(values) == EXTPTRSXP ? outside(values)->data
                                     : const_cast<void*>(DATAPTR_RO(values));
}

R_xlen_t length_of_values(SEXP values) {
  return TYPEOF(values) == EXTPTRSXP ? outside(values)->length : XLENGTH(values);
}

}  // namespace gpumat
