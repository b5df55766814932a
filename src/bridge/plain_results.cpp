#include "bridge/plain_results.h"

#include <cstring>
#include <list>

#include "bridge/altrep.h"
#include "bridge/operands.h"
#include "bridge/plain_values.h"
#include "bridge/vectors.h"
#include "core/fingerprint.h"
#include "fuse/convert.h"

namespace gpumat {
namespace {

// R asks for a writable pointer even to read. Up to this length, comparing the values at each use
// costs less than an upload would. A longer vector just forgets.
constexpr R_xlen_t kMostCellsToCompare = 1 << 15;

// A vector's first field holds its values. Its second is a pointer to this, or NULL once written.
struct Memory {
  Placement origin;
  std::shared_ptr<Buffer> copy;
  std::weak_ptr<Variable> owner;  // in place of a copy: the values lie in this version of it
  std::uint64_t version;
  Index offset;
  std::list<Memory>::iterator place;
  std::optional<std::uint64_t> fingerprint = {};  // once a pointer has been handed out
};

std::list<Memory>& memories() {
  static auto* all = new std::list<Memory>;
  return *all;
}

VectorClasses plain_classes;

void* cells_of_plain(SEXP x) { return data_in(R_altrep_data1(x)); }

std::uint64_t fingerprint_of_values(SEXP x) {
  return fingerprint(cells_of_plain(x), XLENGTH(x) * size_of(type_of(x)));
}

Memory* own_memory(SEXP x) {
  SEXP pointer = R_altrep_data2(x);
  return Rf_isNull(pointer) ? nullptr : static_cast<Memory*>(R_ExternalPtrAddr(pointer));
}

const Memory* memory_of(SEXP x) {
  SEXP result = plain_classes.unwrapped(x);
  const Memory* memory = result == nullptr ? nullptr : own_memory(result);
  if (memory == nullptr || !memory->origin.device.works()) return nullptr;
  if (!memory->fingerprint || *memory->fingerprint == fingerprint_of_values(result)) return memory;
  R_set_altrep_data2(result, R_NilValue);
  return nullptr;
}

void drop_memory(SEXP pointer) {
  memories().erase(static_cast<Memory*>(R_ExternalPtrAddr(pointer))->place);
  R_ClearExternalPtr(pointer);
}

void* plain_pointer(SEXP x, Rboolean writable) {
  Memory* memory = writable == TRUE ? own_memory(x) : nullptr;
  if (memory != nullptr && XLENGTH(x) > kMostCellsToCompare) {
    R_set_altrep_data2(x, R_NilValue);
  } else if (memory != nullptr && !memory->fingerprint) {
    memory->fingerprint = fingerprint_of_values(x);
  }
  return cells_of_plain(x);
}

// R duplicates a vector just to give it names or dimensions.
SEXP duplicate_plain(SEXP x, Rboolean /*deep*/) {
  const Rcpp::Shield<SEXP> values(Rf_allocVector(TYPEOF(x), XLENGTH(x)));
  std::memcpy(data_in(values), cells_of_plain(x), XLENGTH(x) * size_of(type_of(x)));
  if (Rf_isNull(R_altrep_data2(x))) return values;
  return R_new_altrep(plain_classes.of(TYPEOF(x)), values, R_altrep_data2(x));
}

template <class T>
T plain_element(SEXP x, R_xlen_t i) {
  return static_cast<const T*>(cells_of_plain(x))[i];
}

// A part of a matrix is copied, or it would keep all of that alive.
std::shared_ptr<Buffer> copy_to_remember(const Array& x) {
  if (!x.buffer->is_on_device() || x.buffer->origin() != nullptr) return nullptr;
  const Array whole = x.is_whole() ? x : copied(x);
  return whole.buffer->is_on_device() ? whole.buffer : nullptr;
}

}  // namespace

void define_plain_classes() {
  if (!plain_classes.define("plain")) return;
  for (R_altrep_class_t ours : plain_classes.all) {
    R_set_altrep_Length_method(ours, [](SEXP x) { return length_of_values(R_altrep_data1(x)); });
    R_set_altrep_Duplicate_method(ours, duplicate_plain);
    R_set_altvec_Dataptr_method(ours, plain_pointer);
    R_set_altvec_Dataptr_or_null_method(ours,
                                        [](SEXP x) -> const void* { return cells_of_plain(x); });
  }
  const auto [doubles, integers, logicals, complexes] = plain_classes.all;
  R_set_altreal_Elt_method(doubles, plain_element<double>);
  R_set_altinteger_Elt_method(integers, plain_element<int>);
  R_set_altlogical_Elt_method(logicals, plain_element<int>);
  R_set_altcomplex_Elt_method(complexes, plain_element<Rcomplex>);
}

SEXP new_plain_result(const Array& x, const std::shared_ptr<Variable>& owner) {
  if (x.size() < 2 || !x.device().works()) return base_vector(x);
  const Rcpp::RObject values = plain_values(x);
  const bool is_owned = owner && owner->buffer == x.buffer && x.layout.is_dense();
  Memory memory = is_owned
                      ? Memory{x.placement(), nullptr, owner, owner->version, x.layout.offset, {}}
                      : Memory{x.placement(), copy_to_remember(x), {}, 0, 0, {}};
  const Rcpp::Shield<SEXP> pointer(R_MakeExternalPtr(nullptr, R_NilValue, R_NilValue));
  const auto place = memories().insert(memories().end(), std::move(memory));
  place->place = place;
  R_SetExternalPtrAddr(pointer, &*place);
  R_RegisterCFinalizerEx(pointer, drop_memory, FALSE);
  return R_new_altrep(plain_classes.of(r_type(x.type())), values, pointer);
}

const Placement* origin_of(SEXP x) {
  const Memory* memory = memory_of(x);
  return memory == nullptr ? nullptr : &memory->origin;
}

std::optional<Array> remembered_copy(SEXP x, const Device& device) {
  const Memory* memory = memory_of(x);
  if (memory == nullptr || &memory->origin.device != &device) return std::nullopt;
  const std::shared_ptr<Variable> owner = memory->owner.lock();
  Array copy{owner && owner->version == memory->version ? owner->buffer : memory->copy,
             layout_of(x)};
  if (!copy.buffer || !copy.buffer->is_on_device()) return std::nullopt;
  copy.layout.offset = memory->offset;
  return copy;
}

void forget_copies(const Device& device) {
  for (Memory& memory : memories()) {
    if (&memory.origin.device == &device) memory.copy.reset();
  }
}

}  // namespace gpumat
