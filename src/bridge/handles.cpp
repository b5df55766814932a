#include "bridge/handles.h"

#include <R_ext/Altrep.h>

#include "bridge/session.h"
#include "bridge/stored_form.h"

namespace gpumat {
namespace {

struct Entry {
  Held held;
  std::list<Entry>::iterator place;
};

std::list<Entry>& entries() {
  static auto* all = new std::list<Entry>;
  return *all;
}

// Marks our external pointers, so that no other is ever followed.
SEXP tag() {
  static SEXP symbol = Rf_install("gpumat_array");
  return symbol;
}

// R saves a pointer as null, but it does save what the pointer protects. That is a carrier: an
// empty ALTREP vector, which knows its handle and its anchor, and is saved as the stored form.
R_altrep_class_t carrier_class;

SEXP save_carrier(SEXP carrier) {
  BEGIN_RCPP
  return guarded([&] { return stored_form(R_altrep_data1(carrier)); });
  END_RCPP
}

void finalize(SEXP handle) {
  if (const auto* entry = static_cast<Entry*>(R_ExternalPtrAddr(handle)))
    entries().erase(entry->place);
  R_ClearExternalPtr(handle);
}

void fill(SEXP handle, Held held, SEXP anchor) {
  R_SetExternalPtrProtected(handle, R_new_altrep(carrier_class, handle, anchor));
  R_RegisterCFinalizerEx(handle, finalize, FALSE);
  const auto place = entries().insert(entries().end(), {std::move(held), {}});
  place->place = place;
  R_SetExternalPtrAddr(handle, &*place);
}

}  // namespace

void define_carrier_class() {
  // The library stays loaded, so loading the package again finds the class defined.
  if (carrier_class.ptr != nullptr) return;

  // Naming no library spares the methods when the package is unloaded.
  carrier_class = R_make_altraw_class("carrier", "gpumat", nullptr);
  R_set_altrep_Length_method(carrier_class, [](SEXP) -> R_xlen_t { return 0; });
  R_set_altvec_Dataptr_method(carrier_class,
                              [](SEXP, Rboolean) -> void* { return &carrier_class; });
  R_set_altrep_Serialized_state_method(carrier_class, save_carrier);
  R_set_altrep_UnserializeEX_method(carrier_class,
                                    [](SEXP, SEXP form, SEXP, int, int) { return form; });
}

SEXP new_handle(Held held, SEXP anchor) {
  const Rcpp::Shield<SEXP> handle(R_MakeExternalPtr(nullptr, tag(), anchor));
  fill(handle, std::move(held), anchor);
  return handle;
}

SEXP anchor_of(SEXP handle) { return R_altrep_data2(R_ExternalPtrProtected(handle)); }

void set_anchor(SEXP handle, SEXP anchor) {
  R_set_altrep_data2(R_ExternalPtrProtected(handle), anchor);
}

Held& held_at(SEXP handle) {
  if (TYPEOF(handle) != EXTPTRSXP || R_ExternalPtrTag(handle) != tag()) {
    throw ArgumentError("This object was not made by gpuMatrix(), vclMatrix() or their kin.");
  }
  if (R_ExternalPtrAddr(handle) == nullptr) {
    auto [held, anchor] = restored(R_ExternalPtrProtected(handle));
    fill(handle, std::move(held), anchor);
  }
  return static_cast<Entry*>(R_ExternalPtrAddr(handle))->held;
}

void for_each_held(const std::function<void(const Held&)>& visit) {
  for (const Entry& entry : entries()) visit(entry.held);
}

}  // namespace gpumat
