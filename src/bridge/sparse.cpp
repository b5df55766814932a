#include "bridge/sparse.h"

#include "bridge/session.h"

namespace gpumat {
namespace {

using SharedPattern = std::shared_ptr<const Pattern>;

SEXP slot_of(SEXP object, const char* name) { return Rf_getAttrib(object, Rf_install(name)); }

SEXP pattern_tag() { return Rf_install("gpumat_pattern"); }

// Null unless it is one of ours. R saves it empty.
SEXP memo_of(SEXP object) {
  SEXP memo = slot_of(object, ".pattern");
  return TYPEOF(memo) == EXTPTRSXP && R_ExternalPtrTag(memo) == pattern_tag() ? memo : nullptr;
}

void clear_memo(SEXP memo) {
  delete static_cast<SharedPattern*>(R_ExternalPtrAddr(memo));
  R_ClearExternalPtr(memo);
}

void fill_memo(SEXP memo, const SharedPattern& pattern) {
  if (R_ExternalPtrAddr(memo) == nullptr) R_RegisterCFinalizerEx(memo, clear_memo, FALSE);
  clear_memo(memo);
  R_SetExternalPtrAddr(memo, new SharedPattern(pattern));
}

// Null unless the object still has the slots that it was checked with.
SharedPattern remembered(SEXP object, const Array& starts, const Array& columns) {
  const Shape shape = sparse_shape(object);
  SEXP memo = memo_of(object);
  if (memo == nullptr || R_ExternalPtrAddr(memo) == nullptr) return nullptr;
  const SharedPattern& known = *static_cast<SharedPattern*>(R_ExternalPtrAddr(memo));
  const bool holds = known->starts.same_view_as(starts) && known->columns.same_view_as(columns) &&
                     known->cols == shape.cols && starts.size() == shape.rows + 1;
  return holds ? known : nullptr;
}

}  // namespace

bool is_sparse(SEXP x) { return TYPEOF(x) == S4SXP && !Rf_isNull(slot_of(x, ".pattern")); }

Shape sparse_shape(SEXP object) {
  SEXP extents = slot_of(object, "Dim");
  if (TYPEOF(extents) != INTSXP || Rf_xlength(extents) != 2) {
    throw Error("format", "This sparse matrix is malformed: it must have two dimensions.");
  }
  return Shape::from(extents);
}

SEXP sparse_values(SEXP object) { return slot_of(object, "values"); }

Csr csr_of(SEXP object) {
  // R then gives the operation one band at a time, as it does for any other that does not fit.
  if (!Rf_isNull(slot_of(object, "bands"))) {
    throw MemoryError("This needs the sparse matrix in one piece, but it is held in bands.");
  }
  const Array starts = array_of(slot_of(object, "starts"));
  const Array columns = array_of(slot_of(object, "columns"));
  const Array values = array_of(sparse_values(object));
  if (SharedPattern known = remembered(object, starts, columns)) {
    return with_values(std::move(known), values);
  }
  const Shape shape = sparse_shape(object);
  check_pattern(starts, columns, shape.rows, shape.cols);
  Csr x = make_csr(starts, columns, shape.cols, values);
  if (SEXP memo = memo_of(object)) fill_memo(memo, x.pattern);
  return x;
}

void check_sparse(SEXP object) {
  const Array starts = array_to_read(slot_of(object, "starts"));
  const Array columns = array_to_read(slot_of(object, "columns"));
  const Shape shape = sparse_shape(object);
  if (!remembered(object, starts, columns)) check_pattern(starts, columns, shape.rows, shape.cols);
  check_values(columns, array_to_read(sparse_values(object)));
}

SEXP new_sparse(const Csr& x) {
  static SEXP prototype = [] {
    const Rcpp::RObject made = r_function("new_sparse_prototype")();
    R_PreserveObject(made);
    return static_cast<SEXP>(made);
  }();
  Rcpp::RObject object = Rf_shallow_duplicate(prototype);
  const auto set = [&](const char* name, const Rcpp::RObject& value) { object.attr(name) = value; };
  set("starts", new_object(x.starts(), Rank::vector));
  set("columns", new_object(x.columns(), Rank::vector));
  set("values", new_object(x.values, Rank::vector));
  set("Dim", Rcpp::IntegerVector::create(x.rows(), x.cols()));
  set(".pattern", R_MakeExternalPtr(nullptr, pattern_tag(), R_NilValue));
  fill_memo(memo_of(object), x.pattern);
  return object;
}

void forget_pattern(SEXP object) {
  if (SEXP memo = memo_of(object)) clear_memo(memo);
}

}  // namespace gpumat
