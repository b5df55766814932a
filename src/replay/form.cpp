#include "replay/form.h"

#include "bridge/kinds.h"
#include "bridge/operands.h"
#include "bridge/plain_results.h"
#include "bridge/sparse.h"
#include "fuse/convert.h"

namespace gpumat {
namespace {

// identical()'s num.eq, single.NA, attrib.as.set and ignore.environment, all turned off.
constexpr int kBitForBit = 1 | 2 | 4 | 16;

// The other slots hold its values.
SEXP outline_of_sparse(SEXP x) {
  return Rcpp::List::create(Rf_getAttrib(x, R_ClassSymbol), Rf_getAttrib(x, Rf_install("Dim")),
                            Rf_getAttrib(x, Rf_install("Dimnames")));
}

}  // namespace

bool are_identical(SEXP x, SEXP y) {
  return x == y || R_compute_identical(x, y, kBitForBit) != FALSE;
}

Form::Form(SEXP x) : kind_(kind_of(x)), type_(TYPEOF(x)), length_(Rf_xlength(x)) {
  const auto set_place = [&](const Placement& where) {
    place_ = {&where.device, where.type, where.home};
  };
  if (kind_ == "sparse") {
    set_place(array_of(sparse_values(x)).placement());
    attributes_ = outline_of_sparse(x);
    return;
  }
  if (kind_ == "dense" || kind_ == "array") {
    set_place(array_of(x).placement());
    writes_through_ = writes_through(x);
  } else if (const Placement* origin = origin_of(x)) {
    set_place(*origin);
  }
  attributes_ = Rf_allocVector(RAWSXP, 0);
  SHALLOW_DUPLICATE_ATTRIB(attributes_, x);
}

Form Form::of(SEXP x) {
  Form form(x);
  // data.table renames a list's elements in place.
  if (TYPEOF(x) == VECSXP) form.attributes_ = Rf_duplicate(form.attributes_);
  return form;
}

bool Form::operator==(const Form& other) const {
  return kind_ == other.kind_ && type_ == other.type_ && length_ == other.length_ &&
         writes_through_ == other.writes_through_ && place_ == other.place_ &&
         are_identical(attributes_, other.attributes_);
}

SEXP Form::filled_with(const Array& cells) const {
  const auto make = [&]() -> Rcpp::RObject {
    if (!place_) return base_vector(cells);
    const Array x = converted(cells, {*place_->device, place_->type, place_->home});
    if (is_plain()) return new_plain_result(x);
    // A part of a matrix would keep all of it alive.
    const bool is_all = x.is_whole() || x.transposed().is_whole();
    return new_object(is_all ? x : copied(x), shape_of(attributes_).rank);
  };
  const Rcpp::RObject value = make();
  SHALLOW_DUPLICATE_ATTRIB(value, attributes_);
  return value;
}

}  // namespace gpumat
