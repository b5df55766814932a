#include "bridge/objects.h"

#include <map>
#include <tuple>

#include "bridge/handles.h"
#include "bridge/session.h"
#include "index/write.h"

namespace gpumat {
namespace {

SEXP address_symbol() {
  static SEXP symbol = Rf_install("address");
  return symbol;
}

SEXP labels_symbol() {
  static SEXP symbol = Rf_install(".labels");
  return symbol;
}

SEXP handle_of(SEXP object) { return Rf_getAttrib(object, address_symbol()); }

Held& live(SEXP object) {
  Held& held = held_at(handle_of(object));
  if (!held.variable) {
    throw Error("released", "This object was freed by gpuRelease(). Make it again to use it.");
  }
  return held;
}

// A loaded object joins the current context when it is first computed with.
Held& placed(SEXP object) {
  Held& held = live(object);
  const std::shared_ptr<Variable>& variable = held.variable;
  if (&variable->buffer->device() == &Device::absent()) {
    const std::shared_ptr<Buffer> loaded = variable->buffer;
    Device& device = device_of_context(Rcpp::as<int>(r_function("open_context")()));
    const Placement where{device, device.supported(loaded->type()), loaded->home()};
    variable->buffer =
        adopted(where, loaded->host_copy(), loaded->type(), Layout::dense(loaded->count(), 1))
            .buffer;
  }
  return held;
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

SEXP object_for(Held held, SEXP anchor = R_NilValue) {
  const Rcpp::Shield<SEXP> object(Rf_shallow_duplicate(
      prototype_for(*held.variable->buffer, held.window.rank, !Rf_isNull(anchor))));
  Rf_setAttrib(object, address_symbol(), Rcpp::Shield<SEXP>(new_handle(std::move(held), anchor)));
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
  if (!is_object(x)) {
    const bool is_number = TYPEOF(x) == REALSXP || TYPEOF(x) == INTSXP || TYPEOF(x) == LGLSXP;
    return is_number && count_attributes(x) == (Rf_isMatrix(x) ? 1 : 0);
  }
  SEXP labels = Rf_getAttrib(x, labels_symbol());
  return TYPEOF(labels) == VECSXP && Rf_xlength(labels) == 0 &&
         count_attributes(x) == attributes_of_prototypes;
}

Array array_of(SEXP object) {
  const Held& held = placed(object);
  return {held.variable->buffer, held.window.layout};
}

Array array_to_read(SEXP object) {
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
  Allocator::of(array.device()).collect_if_due(array.buffer->bytes());
  return object_for(
      {std::make_shared<Variable>(Variable{std::move(array.buffer)}), {array.layout, rank}});
}

SEXP new_view(SEXP parent, const Layout& layout, Rank rank) {
  const Held& held = placed(parent);
  if (!held.variable->parent) {
    set_anchor(handle_of(parent), new_handle(held));
    held.variable->parent = held.window;
  }
  return object_for({held.variable, {layout, rank}}, anchor_of(handle_of(parent)));
}

SEXP new_parent(SEXP view) {
  const Held& held = placed(view);
  const Window parent = held.variable->parent.value_or(held.window);
  return new_object({held.variable->buffer, parent.layout}, parent.rank);
}

bool writes_through(SEXP object) { return live(object).variable->parent.has_value(); }

void replace_array(SEXP object, Array array) {
  Held& held = live(object);
  held.variable->buffer = std::move(array.buffer);
  held.window.layout = array.layout;
}

Pin lend(SEXP object, bool to_write) {
  const std::shared_ptr<Variable> variable = placed(object).variable;
  return to_write ? pinned_to_write(variable->buffer) : Pin(variable->buffer);
}

void replace_labels(SEXP object, SEXP labels) { Rf_setAttrib(object, labels_symbol(), labels); }

std::shared_ptr<Buffer> take_buffer(SEXP object) {
  const std::shared_ptr<Variable> variable = std::move(held_at(handle_of(object)).variable);
  set_anchor(handle_of(object), R_NilValue);
  return variable ? variable->buffer : nullptr;
}

}  // namespace gpumat
