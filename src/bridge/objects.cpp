#include "bridge/objects.h"

#include <map>
#include <numeric>
#include <tuple>

#include "bridge/changes.h"
#include "bridge/dense_vector.h"
#include "bridge/session.h"
#include "bridge/vectors.h"
#include "fuse/convert.h"
#include "index/write.h"

namespace gpumat {
namespace {

// Only an object of format 1 keeps anything in these two slots. So identical() finds the slots of
// other objects equal, and goes on to their values.
SEXP address_symbol() {
  static SEXP symbol = Rf_install("address");
  return symbol;
}

SEXP labels_symbol() {
  static SEXP symbol = Rf_install(".labels");
  return symbol;
}

SEXP context_symbol() {
  static SEXP symbol = Rf_install(".context_index");
  return symbol;
}

bool is_number_vector(SEXP x) {
  return TYPEOF(x) == REALSXP || TYPEOF(x) == INTSXP || TYPEOF(x) == LGLSXP;
}

std::string_view class_name(SEXP x) { return CHAR(Rf_asChar(Rf_getAttrib(x, R_ClassSymbol))); }

SEXP package_of_class(SEXP x) {
  return Rf_getAttrib(Rf_getAttrib(x, R_ClassSymbol), R_PackageSymbol);
}

bool has_array_class(SEXP x) { return class_name(x).find("Array") != std::string_view::npos; }

bool is_format_1(SEXP object) { return TYPEOF(object) == S4SXP; }

Window window_of(const Shape& shape) { return {Layout::dense(shape.rows, shape.cols), shape.rank}; }

// The slots may be those of another process, whose context need not be open here.
Device& device_in_slots(SEXP object) {
  const int context = Rf_asInteger(Rf_getAttrib(object, context_symbol()));
  for (Device* device : Device::all_started()) {
    if (device->index() + 1 == context) return *device;
  }
  return current_device();
}

// A plain vector goes where the object that it took its attributes from is, and like it.
Held held_for_plain(SEXP object, bool to_compute) {
  Device& device = to_compute ? device_in_slots(object) : Device::absent();
  const std::string_view name = class_name(object);
  const DType like = name[0] == 'f'   ? DType::float32
                     : name[0] == 'c' ? DType::complex64
                                      : type_of(object);
  const Home home = name.find("gpu") == std::string_view::npos ? Home::device : Home::host;
  return held_on_host(object, device, like, home, window_of(shape_of(object)));
}

// A loaded object joins the current context when it is first computed with.
void place(Variable& variable) {
  if (&variable.buffer->device() != &Device::absent()) return;
  const std::shared_ptr<Buffer> loaded = variable.buffer;
  Device& device = current_device();
  const Placement where{device, device.supported(loaded->type()), loaded->home()};
  variable.buffer =
      adopted(where, loaded->host_copy(), loaded->type(), Layout::dense(loaded->count(), 1)).buffer;
  if (where.type != loaded->type()) variable.note_change();
}

bool has_shape(const Window& window, const Shape& shape) {
  return window.rank == shape.rank && window.layout.rows == shape.rows &&
         window.layout.cols == shape.cols;
}

// R's attributes decide the shape, and anyone may have changed them.
Held held_for(SEXP object, bool to_compute) {
  SEXP handle = handle_of(object);
  if (handle == nullptr) return held_for_plain(object, to_compute);
  Held held = live_at(handle);
  if (to_compute) place(*held.variable);
  if (is_format_1(object)) return held;
  const Shape shape = shape_of(object);
  if (has_shape(checked_against(object, held).window, shape)) return held;
  Array cells{held.variable->buffer, held.window.layout};
  if (!cells.device().works() && !cells.layout.is_dense()) cells = dense_on_host(cells);
  cells = reshaped(cells, shape.rows, shape.cols);
  return {std::make_shared<Variable>(Variable{cells.buffer}), {cells.layout, shape.rank}};
}

void rebind(SEXP object, const Held& held) {
  attach_handle(object, Rcpp::Shield<SEXP>(new_handle(held)));
}

// The handle through which the object can be changed in place.
SEXP handle_to_write(SEXP object) {
  if (handle_of(object) == nullptr) {
    throw ArgumentError(
        "This object's values are R's own, so nothing can write to them in place. Use deepcopy().");
  }
  const Held held = held_for(object, true);
  if (held.variable != live_at(handle_of(object)).variable) rebind(object, held);
  return handle_of(object);
}

SEXP handle_to_change(SEXP object) {
  SEXP handle = handle_to_write(object);
  ChangeWatch::before_changing(object);
  return handle;
}

R_xlen_t attributes_of_prototypes = 0;

R_xlen_t count_attributes(SEXP x) {
#if R_VERSION >= R_Version(4, 6, 0)
  return R_getAttribCount(x);
#else
  return Rf_xlength(ATTRIB(x));
#endif
}

// new() costs ten kernel launches, so objects take the attributes of one made for each class and
// device.
SEXP prototype_for(const Buffer& buffer, std::string_view rank, bool is_view) {
  static std::map<std::tuple<int, Home, DType, std::string_view, bool>, SEXP> prototypes;
  const int device = buffer.device().index();
  SEXP& prototype = prototypes[{device, buffer.home(), buffer.type(), rank, is_view}];
  if (prototype == nullptr) {
    const Rcpp::RObject made = r_function("new_prototype")(
        std::string(name(buffer.type())), buffer.home() == Home::host ? "gpu" : "vcl",
        std::string(rank), is_view, device + 1);
    R_PreserveObject(made);
    prototype = made;
    attributes_of_prototypes = count_attributes(made);
  }
  return prototype;
}

SEXP vector_like(SEXP model, SEXP handle, DType type, const Shape& shape) {
  const Rcpp::Shield<SEXP> object(new_dense_vector(handle, r_type(type), shape.size()));
  SHALLOW_DUPLICATE_ATTRIB(object, model);
  if (shape.rank == Rank::matrix && !Rf_isMatrix(object)) {
    const Rcpp::Shield<SEXP> dim(Rf_allocVector(INTSXP, 2));
    INTEGER(dim)[0] = static_cast<int>(shape.rows);
    INTEGER(dim)[1] = static_cast<int>(shape.cols);
    Rf_setAttrib(object, R_DimSymbol, dim);
  }
  return object;
}

SEXP object_for(const Held& held, SEXP anchor = R_NilValue) {
  const Buffer& buffer = *held.variable->buffer;
  const auto [layout, rank] = held.window;
  SEXP prototype =
      prototype_for(buffer, rank == Rank::matrix ? "Matrix" : "Vector", !Rf_isNull(anchor));
  return vector_like(prototype, Rcpp::Shield<SEXP>(new_handle(held, anchor)), buffer.type(),
                     {layout.rows, layout.cols, rank});
}

}  // namespace

Device& current_device() { return device_of_context(Rcpp::as<int>(r_function("open_context")())); }

Shape Shape::from(SEXP extents) {
  const auto numbers = Rcpp::as<std::vector<double>>(extents);
  if (numbers.size() == 2) {
    return {static_cast<Index>(numbers[0]), static_cast<Index>(numbers[1]), Rank::matrix};
  }
  const double size = std::accumulate(numbers.begin(), numbers.end(), 1.0, std::multiplies());
  return {static_cast<Index>(size), 1, Rank::vector};
}

std::string Shape::describe() const {
  return rank == Rank::vector ? text("a vector of length ", rows) : text(rows, " x ", cols);
}

bool has_our_attributes(SEXP x) {
  if (!Rf_isNull(Rf_getAttrib(x, context_symbol()))) return true;
  if (!Rf_isVector(x) || Rf_isNull(package_of_class(x))) return false;
  const std::string_view name = class_name(x);
  return CHAR(Rf_asChar(package_of_class(x))) == std::string_view("gpumat") &&
         (name.find("gpu") == 1 || name.find("vcl") == 1);
}

// Complex numbers that only wear a real class, as those of stats::fft() do, are left to base R.
bool is_dense(SEXP x) {
  // An S3 class may have taken the place of ours.
  if (Rf_isS4(x) == FALSE || !has_our_attributes(x) || Rf_isNull(package_of_class(x))) return false;
  if (TYPEOF(x) == CPLXSXP) return class_name(x)[0] == 'c' || class_name(x)[0] == 'z';
  return is_number_vector(x) || is_format_1(x);
}

bool is_object(SEXP x) {
  if (!is_dense(x) || has_array_class(x)) return false;
  SEXP dim = Rf_getAttrib(x, R_DimSymbol);
  return Rf_isNull(dim) || XLENGTH(dim) == 2;
}

bool is_array_object(SEXP x) { return is_dense(x) && has_array_class(x); }

bool is_bare(SEXP x) {
  if (!is_number_vector(x)) return false;
  const R_xlen_t others = count_attributes(x) - (Rf_isMatrix(x) ? 1 : 0);
  return others == 0 || (others == attributes_of_prototypes && is_object(x));
}

bool has_extras(SEXP x) {
  const R_xlen_t usual = (Rf_isArray(x) ? 1 : 0) + (Rf_isNull(labels_of(x)) ? 0 : 1);
  if (!is_dense(x)) return count_attributes(x) != usual;
  return is_format_1(x) || count_attributes(x) != usual + attributes_of_prototypes;
}

Array array_of(SEXP object) {
  const Held held = held_for(object, true);
  return {held.variable->buffer, held.window.layout};
}

Array array_to_read(SEXP object) {
  const Held held = held_for(object, false);
  return {held.variable->buffer, held.window.layout};
}

Shape shape_of(SEXP x) {
  if (is_format_1(x)) {
    const Window& window = live_at(handle_of(x)).window;
    return {window.layout.rows, window.layout.cols, window.rank};
  }
  SEXP dim = Rf_getAttrib(x, R_DimSymbol);
  if (Rf_xlength(dim) == 2) return {INTEGER_ELT(dim, 0), INTEGER_ELT(dim, 1), Rank::matrix};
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

SEXP new_array_object(Array cells, SEXP dim, SEXP dimnames) {
  cells = reshaped(cells, cells.size(), 1);
  Allocator::of(cells.device()).collect_if_due(cells.buffer->bytes());
  SEXP prototype = prototype_for(*cells.buffer, "Array", false);
  const Held held{std::make_shared<Variable>(Variable{cells.buffer}), {cells.layout, Rank::vector}};
  const Rcpp::Shield<SEXP> object(vector_like(prototype, Rcpp::Shield<SEXP>(new_handle(held)),
                                              cells.type(), {cells.size(), 1, Rank::vector}));
  Rcpp::unwindProtect([&] { return Rf_setAttrib(object, R_DimSymbol, dim); });
  if (!Rf_isNull(dimnames)) replace_labels(object, dimnames);
  return object;
}

SEXP new_alias(SEXP object) {
  SEXP handle = handle_of(object);
  if (handle == nullptr) return Rf_shallow_duplicate(object);
  const Buffer& buffer = *live_at(handle).variable->buffer;
  const Rcpp::Shield<SEXP> alias(vector_like(object, handle, buffer.type(), shape_of(object)));
  if (is_format_1(object)) {
    Rf_setAttrib(alias, address_symbol(), R_MakeExternalPtr(nullptr, R_NilValue, R_NilValue));
    replace_labels(alias, labels_of(object));
    Rf_setAttrib(alias, labels_symbol(), Rf_allocVector(VECSXP, 0));
  }
  return alias;
}

SEXP new_view(SEXP parent, const Layout& layout, Rank rank) {
  SEXP handle = handle_to_write(parent);
  const Held& held = live_at(handle);
  if (!held.variable->parent) {
    set_anchor(handle, new_handle(held));
    held.variable->parent = held.window;
  }
  return object_for({held.variable, {layout, rank}}, anchor_of(handle));
}

SEXP new_parent(SEXP view) {
  const Held held = held_for(view, true);
  const Window parent = held.variable->parent.value_or(held.window);
  return new_object({held.variable->buffer, parent.layout}, parent.rank);
}

bool writes_through(SEXP object) { return held_for(object, false).variable->parent.has_value(); }

SEXP handle_of(SEXP object) {
  if (is_format_1(object)) return Rf_getAttrib(object, address_symbol());
  return is_dense_vector(object) ? current_handle(object) : nullptr;
}

void attach_handle(SEXP object, SEXP handle) {
  if (is_format_1(object)) {
    Rf_setAttrib(object, address_symbol(), handle);
  } else {
    give_handle(object, handle);
  }
}

void prepare_to_write(SEXP object) { handle_to_write(object); }

void part_from_aliases(SEXP object) {
  const Held held = live_at(handle_to_change(object));
  if (held.variable->parent) return;
  rebind(object, {std::make_shared<Variable>(Variable{held.variable->buffer}), held.window});
}

void replace_array(SEXP object, Array array) {
  Held& held = live_at(handle_to_change(object));
  held.variable->buffer = std::move(array.buffer);
  held.variable->note_change();
  held.window.layout = array.layout;
}

Pin lend(SEXP object, bool to_write) {
  if (!to_write) return Pin(array_of(object).buffer);
  const std::shared_ptr<Variable> variable = live_at(handle_to_change(object)).variable;
  variable->note_change();
  return pinned_to_write(variable->buffer);
}

void replace_labels(SEXP object, SEXP labels) {
  if (is_format_1(object)) {
    Rf_setAttrib(object, labels_symbol(), labels);
    return;
  }
  Rcpp::unwindProtect([&] {
    const bool has_any = Rf_xlength(labels) > 0;
    return Rf_isArray(object)
               ? Rf_setAttrib(object, R_DimNamesSymbol, has_any ? labels : R_NilValue)
               : Rf_setAttrib(object, R_NamesSymbol, has_any ? VECTOR_ELT(labels, 0) : R_NilValue);
  });
}

SEXP labels_of(SEXP x) {
  if (is_format_1(x)) return Rf_getAttrib(x, labels_symbol());
  if (Rf_isArray(x)) return Rf_getAttrib(x, R_DimNamesSymbol);
  SEXP names = Rf_getAttrib(x, R_NamesSymbol);
  if (Rf_isNull(names)) return names;
  return Rcpp::List::create(names);
}

std::shared_ptr<Buffer> take_buffer(SEXP object) {
  SEXP handle = handle_of(object);
  if (handle == nullptr) return nullptr;
  ChangeWatch::before_changing(object);
  const std::shared_ptr<Variable> variable = std::move(held_at(handle).variable);
  set_anchor(handle, R_NilValue);
  return variable ? variable->buffer : nullptr;
}

}  // namespace gpumat
