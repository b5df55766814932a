#include "bridge/vectors.h"

#include "bridge/session.h"
#include "core/error.h"
#include "device/system.h"
#include "memory/host_room.h"

namespace gpumat {
namespace {

// Copying this much takes less time than making an object does.
constexpr Index kMostBytesToCopy = Index{64} << 10;

// Expanding a compact vector such as 1:n allocates, and so may jump.
void* data_of(SEXP vector) {
  const void* data = DATAPTR_OR_NULL(vector);
  if (data == nullptr) {
    Rcpp::unwindProtect([&] {
      data = DATAPTR_RO(vector);
      return R_NilValue;
    });
  }
  return const_cast<void*>(data);
}

class RVector final : public HostMemory {
 public:
  RVector(SEXP vector, bool is_borrowed) : vector_(vector), is_borrowed_(is_borrowed) {}
  void* data() const override { return data_of(vector_); }
  bool is_borrowed() const override { return is_borrowed_; }

 private:
  Rcpp::RObject vector_;
  bool is_borrowed_;
};

Rcpp::RObject allocate(SEXPTYPE type, Index length, Index width) {
  reserve_on_host(length * width);
  Rcpp::RObject vector = Rcpp::unwindProtect([&] { return Rf_allocVector(type, length); });
  system::advise_large_pages(data_of(vector), length * width);
  return vector;
}

}  // namespace

DType parse_type(std::string_view name) {
  if (name == "complex") return DType::complex128;
  for (std::size_t i = 0; i < kDTypes.size(); i++) {
    if (kDTypes[i].name == name) return static_cast<DType>(i);
  }
  throw TypeError(text("There is no type \"", name, "\"."));
}

DType type_of(SEXP vector) {
  return TYPEOF(vector) == REALSXP ? DType::float64 : parse_type(Rf_type2char(TYPEOF(vector)));
}

Layout layout_of(SEXP vector) {
  if (Rf_isMatrix(vector)) return Layout::dense(Rf_nrows(vector), Rf_ncols(vector));
  return Layout::dense(Rf_xlength(vector), 1);
}

HostView view_of(SEXP vector) {
  const DType type = type_of(vector);
  return {data_of(vector), type, layout_of(vector)};
}

std::vector<SEXP> elements_of(SEXP list) {
  std::vector<SEXP> elements(Rf_xlength(list));
  for (R_xlen_t i = 0; i < Rf_xlength(list); i++) elements[i] = VECTOR_ELT(list, i);
  return elements;
}

void set_attributes(SEXP vector, SEXP attributes) {
  SEXP names = Rf_getAttrib(attributes, R_NamesSymbol);
  Rcpp::unwindProtect([&] {
    for (R_xlen_t i = 0; i < Rf_xlength(attributes); i++) {
      Rf_setAttrib(vector, Rf_installChar(STRING_ELT(names, i)), VECTOR_ELT(attributes, i));
    }
    return R_NilValue;
  });
}

std::shared_ptr<HostMemory> borrow(SEXP vector) {
  MARK_NOT_MUTABLE(vector);
  return std::make_shared<RVector>(vector, true);
}

std::shared_ptr<HostMemory> borrow_or_copy(SEXP vector) {
  const Index bytes = XLENGTH(vector) * size_of(type_of(vector));
  const auto may_be_column = [&] {
    if (Rf_isMatrix(vector)) return false;
    return !is_r_thread() ||
           Rcpp::as<bool>(Rcpp::Function("isNamespaceLoaded", R_BaseEnv)("data.table"));
  };
  if (bytes > kMostBytesToCopy && !may_be_column()) return borrow(vector);
  std::shared_ptr<HostMemory> copy = allocate_on_host(bytes);
  const HostView from = view_of(vector);
  copy_cells_in_parallel(from, {copy->data(), from.type, from.layout});
  return copy;
}

SEXPTYPE r_type(DType type) {
  if (is_complex(type)) return CPLXSXP;
  return is_floating(type) ? REALSXP : type == DType::logical ? LGLSXP : INTSXP;
}

Rcpp::RObject allocate_vector(DType type, Index length) {
  const Index part_bytes = is_floating(type) ? sizeof(double) : sizeof(int);
  return allocate(r_type(type), length, is_complex(type) ? 2 * part_bytes : part_bytes);
}

Rcpp::RObject allocate_bytes(Index count) { return allocate(RAWSXP, count, 1); }

std::shared_ptr<HostMemory> allocate_on_host(Index bytes) {
  auto memory = std::make_shared<RVector>(allocate_bytes(bytes), false);
  note_unwritten(memory, bytes);
  return memory;
}

}  // namespace gpumat
