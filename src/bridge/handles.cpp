#include "bridge/handles.h"

#include <R_ext/Altrep.h>

#include <cfloat>
#include <cmath>

#include "bridge/session.h"
#include "bridge/stored_form.h"
#include "bridge/vectors.h"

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
// Until it is restored, a loaded one has no handle, and the form in place of the anchor.
R_altrep_class_t carrier_class;

SEXP save_carrier(SEXP carrier) {
  BEGIN_RCPP
  if (Rf_isNull(R_altrep_data1(carrier))) return R_altrep_data2(carrier);
  return guarded([&] { return stored_form(R_altrep_data1(carrier)); });
  END_RCPP
}

SEXP load_carrier(SEXP /*class*/, SEXP form, SEXP /*attributes*/, int /*object*/, int /*levels*/) {
  return R_new_altrep(carrier_class, R_NilValue, form);
}

bool is_handle(SEXP x) { return TYPEOF(x) == EXTPTRSXP && R_ExternalPtrTag(x) == tag(); }

bool is_exact_in_float(SEXP values) {
  const auto* first = static_cast<const double*>(view_of(values).data);
  return std::all_of(first, first + XLENGTH(values) * (Rf_isComplex(values) ? 2 : 1), [](double x) {
    return !std::isfinite(x) || (std::abs(x) <= FLT_MAX && static_cast<float>(x) == x);
  });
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
  R_set_altrep_UnserializeEX_method(carrier_class, load_carrier);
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
  if (!is_handle(handle)) {
    throw ArgumentError("This object was not made by gpuMatrix(), vclMatrix() or their kin.");
  }
  if (R_ExternalPtrAddr(handle) == nullptr) {
    auto [held, anchor] = restored(loaded_form(handle));
    fill(handle, std::move(held), anchor);
  }
  return static_cast<Entry*>(R_ExternalPtrAddr(handle))->held;
}

Held& live_at(SEXP handle) {
  Held& held = held_at(handle);
  if (!held.variable) {
    throw Error("released", "This object was freed by gpuRelease(). Make it again to use it.");
  }
  return held;
}

const Variable* variable_if_known(SEXP handle) {
  const auto* entry = is_handle(handle) ? static_cast<Entry*>(R_ExternalPtrAddr(handle)) : nullptr;
  return entry == nullptr ? nullptr : entry->held.variable.get();
}

SEXP loaded_form(SEXP handle) {
  SEXP form = R_ExternalPtrProtected(handle);
  return R_altrep_inherits(form, carrier_class) == TRUE ? R_altrep_data2(form) : form;
}

Held held_on_host(SEXP values, Device& device, DType like, Home home, const Window& window) {
  const DType own = type_of(values);
  const bool narrows =
      own != like && is_floating(own) && r_type(own) == r_type(like) && is_exact_in_float(values);
  DType type = narrows ? like : own;
  if (device.works()) type = device.supported(type);
  const Array x = adopted({device, type, home}, borrow_or_copy(values), own,
                          Layout::dense(window.layout.rows, window.layout.cols));
  return {std::make_shared<Variable>(Variable{x.buffer}), {x.layout, window.rank}};
}

const Held& checked_against(SEXP vector, const Held& held) {
  if (held.window.layout.size() != XLENGTH(vector)) refuse_damaged("length");
  if (r_type(held.variable->buffer->type()) != static_cast<SEXPTYPE>(TYPEOF(vector))) {
    refuse_damaged("type");
  }
  return held;
}

void for_each_held(const std::function<void(const Held&)>& visit) {
  for (const Entry& entry : entries()) visit(entry.held);
}

}  // namespace gpumat
