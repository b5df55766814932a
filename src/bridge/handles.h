#pragma once

// The external pointer in an object's @address, and what it points to.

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
};

struct Held {
  std::shared_ptr<Variable> variable;  // null once it is released
  Window window;
};

// Must come before the first handle is made or loaded.
void define_carrier_class();

// Objects that share a Variable also share an anchor: one more handle, which stands for the parent.
// R saves a handle once however often it meets it, so they share again when they are loaded.
SEXP new_handle(Held held, SEXP anchor = R_NilValue);
SEXP anchor_of(SEXP handle);
void set_anchor(SEXP handle, SEXP anchor);

// Restores a handle that was loaded, when it is first asked.
Held& held_at(SEXP handle);

// Garbage is among them until it is collected.
void for_each_held(const std::function<void(const Held&)>& visit);

}  // namespace gpumat
