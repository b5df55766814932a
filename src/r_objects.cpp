#include "r_objects.h"

#include <map>
#include <optional>
#include <tuple>

#include "r_session.h"

namespace gpumat {
namespace {

// The cells of a buffer that an object stands for.
struct Window {
  Layout layout;
  Rank rank;
};

// The current version of a buffer, which an object shares with its views.
struct Variable {
  std::shared_ptr<Buffer> buffer;
  std::optional<Window> parent = {};  // set by the first view
};

struct Held {
  std::shared_ptr<Variable> variable;
  Window window;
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

Held& live(SEXP object) {
  Held& held = held_by(object);
  if (!held.variable) {
    throw Error("released", "This object was freed by gpuRelease(). Make it again to use it.");
  }
  return held;
}

void finalize(SEXP address) {
  delete static_cast<Held*>(R_ExternalPtrAddr(address));
  R_ClearExternalPtr(address);
}

R_xlen_t attributes_of_prototypes = 0;

R_xlen_t count_attributes(SEXP x) {
#if R_VERSION >= R_Version(4, 6, 0)
  return R_getAttribCount(x);
#else
  return Rf_xlength(ATTRIB(x));
#endif
}

// new() costs ten kernel launches, so objects are copies of one made for each class and device.
SEXP prototype_for(const Buffer& buffer, Rank rank, bool is_view) {
  static std::map<std::tuple<int, Home, DType, Rank, bool>, SEXP> prototypes;
  const int device = buffer.device().index();
  SEXP& prototype = prototypes[{device, buffer.home(), buffer.type(), rank, is_view}];
  if (prototype == nullptr) {
    const Rcpp::RObject made = r_function("new_prototype")(
        std::string(name(buffer.type())), buffer.home() == Home::host ? "gpu" : "vcl",
        rank == Rank::matrix ? "Matrix" : "Vector", is_view, device + 1);
    R_PreserveObject(made);
    prototype = made;
    attributes_of_prototypes = count_attributes(made);
  }
  return prototype;
}

SEXP object_for(Held held) {
  const Variable& variable = *held.variable;
  const Rcpp::Shield<SEXP> object(Rf_shallow_duplicate(
      prototype_for(*variable.buffer, held.window.rank, variable.parent.has_value())));
  const Rcpp::Shield<SEXP> address(R_MakeExternalPtr(nullptr, tag(), R_NilValue));
  R_RegisterCFinalizerEx(address, finalize, FALSE);
  R_SetExternalPtrAddr(address, new Held(std::move(held)));
  Rf_setAttrib(object, address_symbol(), address);
  return object;
}

}  // namespace

Shape Shape::from(SEXP extents) {
  const auto numbers = Rcpp::as<std::vector<double>>(extents);
  const auto rows = static_cast<Index>(numbers.at(0));
  if (numbers.size() == 1) return {rows, 1, Rank::vector};
  return {rows, static_cast<Index>(numbers[1]), Rank::matrix};
}

std::string Shape::describe() const {
  return rank == Rank::vector ? text("a vector of length ", rows) : text(rows, " x ", cols);
}

bool is_bare(SEXP x) {
  static SEXP symbol = Rf_install(".labels");
  if (!is_object(x)) {
    const bool is_number = TYPEOF(x) == REALSXP || TYPEOF(x) == INTSXP || TYPEOF(x) == LGLSXP;
    return is_number && count_attributes(x) == (Rf_isMatrix(x) ? 1 : 0);
  }
  SEXP labels = Rf_getAttrib(x, symbol);
  return TYPEOF(labels) == VECSXP && Rf_xlength(labels) == 0 &&
         count_attributes(x) == attributes_of_prototypes;
}

Array array_of(SEXP object) {
  const Held& held = live(object);
  return {held.variable->buffer, held.window.layout};
}

Shape shape_of(SEXP x) {
  if (is_object(x)) {
    const Window& window = live(x).window;
    return {window.layout.rows, window.layout.cols, window.rank};
  }
  if (Rf_isMatrix(x)) return {Rf_nrows(x), Rf_ncols(x), Rank::matrix};
  return {Rf_xlength(x), 1, Rank::vector};
}

SEXP new_object(Array array, Rank rank) {
  if (rank == Rank::matrix && std::max(array.rows(), array.cols()) > INT_MAX) {
    throw ShapeError(text("R allows no matrix of ", array.rows(), " x ", array.cols(), "."));
  }
  // The best moment: the device is busy with this result, and R has no object for it yet, which
  // would survive and then be out of reach of minor collections.
  Allocator::of(array.device()).collect_if_due();
  return object_for(
      {std::make_shared<Variable>(Variable{std::move(array.buffer)}), {array.layout, rank}});
}

SEXP new_view(SEXP parent, const Layout& layout, Rank rank) {
  const Held& held = live(parent);
  if (!held.variable->parent) held.variable->parent = held.window;
  return object_for({held.variable, {layout, rank}});
}

SEXP new_parent(SEXP view) {
  const Held& held = live(view);
  const Window parent = held.variable->parent.value_or(held.window);
  return new_object({held.variable->buffer, parent.layout}, parent.rank);
}

bool writes_through(SEXP object) { return live(object).variable->parent.has_value(); }

void replace_array(SEXP object, Array array) {
  Held& held = live(object);
  held.variable->buffer = std::move(array.buffer);
  held.window.layout = array.layout;
}

std::shared_ptr<Buffer> take_buffer(SEXP object) {
  const std::shared_ptr<Variable> variable = std::move(held_by(object).variable);
  return variable ? variable->buffer : nullptr;
}

}  // namespace gpumat
