#pragma once

// The external pointer inside an object, and what it points to.

#include <Rcpp/Lightest>
#include <list>
#include <optional>

#include "bridge/objects.h"

namespace gpumat {

// The cells of a buffer that an object stands for.
struct Window {
  Layout layout;
  Rank rank;
};

// The current version of a buffer, which an object shares with its views.
struct Variable {
  std::shared_ptr<Buffer> buffer;
  std::optional<Window> parent = {};  // set by the first view

  // No other values, of this or any Variable, have had the same one.
  std::uint64_t version = ++latest_version;
  static inline std::uint64_t latest_version = 0;

  void note_change() { version = ++latest_version; }
};

struct Held {
  std::shared_ptr<Variable> variable;  // null once it is released
  Window window;
};

// The numbers in a plain vector that will not change, in the shape of `window`. They are floats if
// those that they replace were, `like`, and nothing is lost.
Held held_on_host(SEXP values, Device& device, DType like, Home home, const Window& window);

// Refuses one that was saved with another type or length than its vector's.
const Held& checked_against(SEXP vector, const Held& held);

// Must come before the first handle is made or loaded.
void define_carrier_class();

// Objects that share a Variable also share an anchor: one more handle, which stands for the parent.
// R saves a handle once however often it meets it, so they share again when they are loaded.
SEXP new_handle(Held held, SEXP anchor = R_NilValue);
SEXP anchor_of(SEXP handle);
void set_anchor(SEXP handle, SEXP anchor);

// Restores a handle that was loaded, when it is first asked.
Held& held_at(SEXP handle);

// The same, but it refuses one that was released.
Held& live_at(SEXP handle);

// Null unless it is a handle that has been restored, and not released. It never allocates.
const Variable* variable_if_known(SEXP handle);

// What a handle that has not been restored was saved as.
SEXP loaded_form(SEXP handle);

// Garbage is among them until it is collected.
void for_each_held(const std::function<void(const Held&)>& visit);

}  // namespace gpumat
