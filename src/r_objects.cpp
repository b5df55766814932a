#include "r_objects.h"

#include <map>
#include <tuple>

#include "r_session.h"

namespace gpumat {
namespace {

struct Held {
  Array array;
  Rank rank;
};

SEXP address_symbol() {
  static SEXP symbol = Rf_install("address");
  return symbol;
}

// Marks our external pointers, so that no other is ever followed.
SEXP tag() {
  static SEXP symbol = Rf_install("gpumat_array");
  return symbol;
}

Held& held_by(SEXP object) {
  SEXP address = Rf_getAttrib(object, address_symbol());
  if (TYPEOF(address) != EXTPTRSXP || R_ExternalPtrTag(address) != tag()) {
    throw ArgumentError("This object was not made by gpuMatrix(), vclMatrix() or their kin.");
  }
  if (R_ExternalPtrAddr(address) == nullptr) {
    throw Error("lost", "This object was saved without its data. Save as.matrix(x) in its place.");
  }
  return *static_cast<Held*>(R_ExternalPtrAddr(address));
}

Held& live(Held& held) {
  if (!held.array.buffer) {
    throw Error("released", "This object was freed by gpuRelease(). Make it again to use it.");
  }
  return held;
}

void finalize(SEXP address) {
  delete static_cast<Held*>(R_ExternalPtrAddr(address));
  R_ClearExternalPtr(address);
}

// new() costs ten kernel launches, so objects are copies of one made for each class and device.
SEXP prototype_for(const Array& array, Rank rank) {
  static std::map<std::tuple<int, Home, DType, Rank>, SEXP> prototypes;
  SEXP& prototype = prototypes[{array.device().index(), array.home(), array.type(), rank}];
  if (prototype == nullptr) {
    const Rcpp::RObject made = r_function("new_prototype")(
        std::string(name(array.type())), array.home() == Home::host ? "gpu" : "vcl",
        rank == Rank::matrix ? "Matrix" : "Vector", array.device().index() + 1);
    R_PreserveObject(made);
    prototype = made;
  }
  return prototype;
}

}  // namespace

Array array_of(SEXP object) { return live(held_by(object)).array; }

Rank rank_of(SEXP x) {
  if (is_object(x)) return held_by(x).rank;
  return Rf_isMatrix(x) ? Rank::matrix : Rank::vector;
}

SEXP new_object(Array array, Rank rank) {
  if (rank == Rank::matrix && std::max(array.rows(), array.cols()) > INT_MAX) {
    throw ShapeError(text("R allows no matrix of ", array.rows(), " x ", array.cols(), "."));
  }
  // The best moment: the device is busy with this result, and R has no object for it yet, which
  // would survive and then be out of reach of minor collections.
  Allocator::of(array.device()).collect_if_due();
  const Rcpp::Shield<SEXP> object(Rf_shallow_duplicate(prototype_for(array, rank)));
  const Rcpp::Shield<SEXP> address(R_MakeExternalPtr(nullptr, tag(), R_NilValue));
  R_RegisterCFinalizerEx(address, finalize, FALSE);
  R_SetExternalPtrAddr(address, new Held{std::move(array), rank});
  Rf_setAttrib(object, address_symbol(), address);
  return object;
}

std::shared_ptr<Buffer> take_buffer(SEXP object) { return std::move(held_by(object).array.buffer); }

}  // namespace gpumat
