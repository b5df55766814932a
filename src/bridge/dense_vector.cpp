#include "bridge/dense_vector.h"

#include "array/streaming.h"
#include "bridge/altrep.h"
#include "bridge/operands.h"
#include "bridge/session.h"
#include "bridge/stored_form.h"
#include "bridge/threads.h"
#include "bridge/vectors.h"
#include "core/fingerprint.h"
#include "index/streamed.h"
#include "memory/recovery.h"

namespace gpumat {
namespace {

// Up to this many cells cost about as much to download as one does. It is also a page: what is
// fetched when single elements of a longer vector are read.
constexpr Index kFewCells = 1 << 15;

// After so many pages, the reader probably wants them all.
constexpr int kMostPages = 4;

// R asks for a writable pointer even to read, so only comparing can tell whether it wrote.
enum class Exposure : std::uint8_t {
  none,
  until_used,  // until the next use on the device: the foreign call is over by then
  for_good,    // its holder may write again between calls back into R, as optimisers do
};

// A vector's first field is its handle. Its second is a pair of this, as raw bytes, and a plain
// vector: the mirror, a page, or NULL. A mirror never moves, since pointers into it may be kept.
struct State {
  Index length;
  Index first = 0, count = 0;  // the cells that the plain vector holds
  std::uint64_t version = 0;   // of the Variable that they came from
  std::uint64_t fingerprint = 0;
  int pages = 0;
  Exposure exposure = Exposure::none;
  bool is_duplicate = false;
};

VectorClasses classes;
R_altrep_class_t shelter_class;

State& state_of(SEXP x) { return *reinterpret_cast<State*>(RAW(CAR(R_altrep_data2(x)))); }
SEXP plain_of(SEXP x) { return CDR(R_altrep_data2(x)); }
void* cells_of(SEXP x) { return const_cast<void*>(DATAPTR_RO(plain_of(x))); }

std::uint64_t fingerprint_of(SEXP x) {
  return fingerprint(cells_of(x), state_of(x).length * size_of(type_of(x)));
}

// Whether the plain vector has today's values of these cells.
bool holds(SEXP x, Index first, Index count) {
  const State& state = state_of(x);
  const Variable* variable = variable_if_known(R_altrep_data1(x));
  return variable != nullptr && variable->version == state.version && first >= state.first &&
         first + count <= state.first + state.count;
}

void take_in_writes(SEXP x) {
  State& state = state_of(x);
  if (state.exposure == Exposure::none) return;
  const std::uint64_t found = fingerprint_of(x);
  const Held old = held_at(R_altrep_data1(x));
  if (found != state.fingerprint && old.variable) {
    const Rcpp::RObject values = allocate_vector(type_of(x), state.length);
    copy_cells_in_parallel(view_of(plain_of(x)), view_of(values));
    const Buffer& was = *old.variable->buffer;
    const Held held = held_on_host(values, was.device(), was.type(), was.home(), old.window);
    give_handle(x, Rcpp::Shield<SEXP>(new_handle(held)));
    state.version = held.variable->version;
    state.fingerprint = found;
  }
  if (state.exposure == Exposure::until_used) state.exposure = Exposure::none;
}

Array run_of_cells(const Array& x, Index first, Index count) {
  if (streaming_recipe(x) != nullptr) return picked_cells(x, {count, first, 1});
  if (x.layout.is_dense()) return {x.buffer, {count, 1, 1, count, x.layout.offset + first}};
  std::vector<Index> offsets(count);
  for (Index i = 0; i < count; i++) {
    offsets[i] = x.layout.at((first + i) % x.rows(), (first + i) / x.rows());
  }
  return gather(x.buffer, {Offsets::from(std::move(offsets)), {}}, x.home());
}

void fetch(SEXP x, Index first, Index count) {
  take_in_writes(x);
  if (holds(x, first, count)) return;
  State& state = state_of(x);
  const Held held = checked_against(x, live_at(R_altrep_data1(x)));
  const Array all{held.variable->buffer, held.window.layout};
  const OpScope scope("read");
  state.version = 0;
  if (Rf_isNull(plain_of(x)) || state.count != count) {
    if (streaming_recipe(all) == nullptr) all.buffer->evaluate();
    SETCDR(R_altrep_data2(x), allocate_vector(all.type(), count));
  }
  state.first = first;
  state.count = count;
  const Array part = count == state.length ? all : run_of_cells(all, first, count);
  to_host(part, {cells_of(x), type_of(x), Layout::dense(part.rows(), part.cols())});
  state.version = held.variable->version;
  if (state.exposure != Exposure::none) state.fingerprint = fingerprint_of(x);
}

// R calls this file's methods from C, so errors leave them as R's own.
template <class Body>
SEXP from_r(const Body& body) {
  BEGIN_RCPP
  return body();
  END_RCPP
}

// The policy may refuse. If it does not, R calls fill_mirror(), and times it for the profile.
void read_whole(SEXP x) {
  // As an argument it would count as shared from then on.
  const Rcpp::Shield<SEXP> pointer(R_MakeExternalPtr(x, R_NilValue, R_NilValue));
  const Index length = state_of(x).length;
  r_function("foreign_read")(static_cast<SEXP>(pointer), number(length),
                             number(length * size_of(type_of(x))));
}

// No error can be signalled on another thread, so a reader there gets NA for values that are lost.
void read_whole_without_r(SEXP x) {
  try {
    with_recovery([&] { return fill_mirror(x), true; });
  } catch (const Error& error) {
    warn(text("Another thread read NA in place of a device object's values. ", error.what()), true);
    State& state = state_of(x);
    if (Rf_xlength(plain_of(x)) != state.length) {
      SETCDR(R_altrep_data2(x), allocate_vector(type_of(x), state.length));
    }
    state.first = 0;
    state.count = state.length;
    copy_cells({&R_NaInt, DType::integer, {state.length, 1, 0, 0}}, view_of(plain_of(x)));
  }
}

// Rcpp and cpp11 hold one reference to a copy that they have made for themselves.
bool is_private(SEXP x) { return NO_REFERENCES(x) || (state_of(x).is_duplicate && NOT_SHARED(x)); }

void* data_pointer(SEXP x, Rboolean writable) {
  State& state = state_of(x);
  const auto is_newly_exposed = [&] {
    return writable == TRUE && state.exposure == Exposure::none;
  };
  const auto prepare = [&] {
    const ReadersTurn turn;
    if (!holds(x, 0, state.length)) is_r_thread() ? read_whole(x) : read_whole_without_r(x);
    if (is_newly_exposed()) {
      state.fingerprint = fingerprint_of(x);
      const bool is_cheap = state.length <= kFewCells;
      state.exposure = is_cheap || is_private(x) ? Exposure::for_good : Exposure::until_used;
    }
    return R_NilValue;
  };
  if (!holds(x, 0, state.length) || is_newly_exposed()) is_r_thread() ? from_r(prepare) : prepare();
  return cells_of(x);
}

// Those who read elements may hold unprotected objects, and R turns its collector off only while it
// asks for a data pointer. So pages are fetched by asking a shelter for one.
void* fetch_in_shelter(SEXP shelter, Rboolean /*writable*/) {
  SEXP x = R_altrep_data1(shelter);
  const auto first = static_cast<Index>(REAL(R_altrep_data2(shelter))[0]);
  const Index count = std::min(kFewCells, state_of(x).length - first);
  from_r([&] {
    const ReadersTurn turn;
    return guarded([&] { fetch(x, first, count); });
  });
  return cells_of(x);
}

void fetch_page(SEXP x, Index first) {
  static SEXP shelter = [] {
    SEXP made = R_new_altrep(shelter_class, R_NilValue, R_NilValue);
    R_PreserveObject(made);
    R_set_altrep_data2(made, Rf_ScalarReal(0));
    return made;
  }();
  R_set_altrep_data1(shelter, x);
  REAL(R_altrep_data2(shelter))[0] = number(first);
  DATAPTR_RO(shelter);
  R_set_altrep_data1(shelter, R_NilValue);
}

template <class T>
const T* cells_from(SEXP x, Index first, Index count) {
  State& state = state_of(x);
  // A page could be replaced while another thread reads it.
  if (!is_r_thread() && !holds(x, 0, state.length)) {
    return static_cast<const T*>(data_pointer(x, FALSE)) + first;
  }
  if (!holds(x, first, count)) {
    const Index page = first / kFewCells * kFewCells;
    const bool wants_all = state.length <= kFewCells || state.count == state.length ||
                           first + count > page + kFewCells || ++state.pages > kMostPages;
    if (wants_all) {
      DATAPTR_RO(x);
    } else {
      fetch_page(x, page);
    }
  }
  return static_cast<const T*>(cells_of(x)) + (first - state.first);
}

template <class T>
T element(SEXP x, R_xlen_t i) {
  return *cells_from<T>(x, i, 1);
}

template <class T>
R_xlen_t region(SEXP x, R_xlen_t first, R_xlen_t most, T* to) {
  const Index count = std::min<Index>(most, state_of(x).length - first);
  if (count > 0) std::copy_n(cells_from<T>(x, first, count), count, to);
  return count;
}

SEXP duplicate(SEXP x, Rboolean /*deep*/) {
  return from_r([&] {
    return guarded([&] {
      SEXP copy = new_dense_vector(current_handle(x), TYPEOF(x), XLENGTH(x));
      state_of(copy).is_duplicate = true;
      return copy;
    });
  });
}

SEXP save(SEXP x) {
  return from_r(
      [&] { return guarded([&] { return vector_form(current_handle(x), XLENGTH(x)); }); });
}

template <SEXPTYPE kType>
SEXP load(SEXP /*class*/, SEXP form) {
  return from_r([&] {
    return guarded([&] {
      const auto [handle, length] = vector_in(form);
      return new_dense_vector(handle, kType, length);
    });
  });
}

void set_shared_methods(R_altrep_class_t ours) {
  R_set_altrep_Length_method(ours, [](SEXP x) -> R_xlen_t { return state_of(x).length; });
  R_set_altrep_Duplicate_method(ours, duplicate);
  R_set_altrep_Serialized_state_method(ours, save);
  R_set_altvec_Dataptr_method(ours, data_pointer);
  R_set_altvec_Dataptr_or_null_method(ours, [](SEXP x) -> const void* {
    return holds(x, 0, state_of(x).length) ? cells_of(x) : nullptr;
  });
}

}  // namespace

void define_vector_classes() {
  // Saved objects hold these classes' names.
  if (!classes.define("dense")) return;
  shelter_class = R_make_altraw_class("shelter", "gpumat", nullptr);
  R_set_altrep_Length_method(shelter_class, [](SEXP) -> R_xlen_t { return 0; });
  R_set_altvec_Dataptr_method(shelter_class, fetch_in_shelter);

  std::for_each(classes.all.begin(), classes.all.end(), set_shared_methods);
  const auto [doubles, integers, logicals, complexes] = classes.all;
  R_set_altreal_Elt_method(doubles, element<double>);
  R_set_altinteger_Elt_method(integers, element<int>);
  R_set_altlogical_Elt_method(logicals, element<int>);
  R_set_altcomplex_Elt_method(complexes, element<Rcomplex>);
  R_set_altreal_Get_region_method(doubles, region<double>);
  R_set_altinteger_Get_region_method(integers, region<int>);
  R_set_altlogical_Get_region_method(logicals, region<int>);
  R_set_altcomplex_Get_region_method(complexes, region<Rcomplex>);
  R_set_altrep_Unserialize_method(complexes, load<CPLXSXP>);
  R_set_altrep_Unserialize_method(doubles, load<REALSXP>);
  R_set_altrep_Unserialize_method(integers, load<INTSXP>);
  R_set_altrep_Unserialize_method(logicals, load<LGLSXP>);
}

SEXP new_dense_vector(SEXP handle, SEXPTYPE type, Index length) {
  const Rcpp::Shield<SEXP> pair(Rf_cons(Rf_allocVector(RAWSXP, sizeof(State)), R_NilValue));
  new (RAW(CAR(pair))) State{length};
  return R_new_altrep(classes.of(type), handle, pair);
}

bool is_dense_vector(SEXP x) { return classes.unwrapped(x) != nullptr; }

SEXP current_handle(SEXP vector) {
  SEXP x = classes.unwrapped(vector);
  take_in_writes(x);
  return R_altrep_data1(x);
}

void give_handle(SEXP vector, SEXP handle) {
  // A wrapper may share what it wraps.
  R_set_altrep_data1(vector, classes.unwrapped(vector) == vector
                                 ? handle
                                 : new_dense_vector(handle, TYPEOF(vector), XLENGTH(vector)));
}

void fill_mirror(SEXP vector) { fetch(vector, 0, state_of(vector).length); }

}  // namespace gpumat
