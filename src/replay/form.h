#pragma once

// All that R code can learn of a value without reading its cells or its elements.

#include <optional>

#include "bridge/objects.h"

namespace gpumat {

// As identical(), but bit for bit.
bool are_identical(SEXP x, SEXP y);

class Form {
 public:
  static Form of(SEXP x);

  bool operator==(const Form& other) const;
  bool describes(SEXP x) const { return Form(x) == *this; }

  bool is_plain() const { return kind_ == "plain"; }

  // A dense object or a plain vector of this form.
  SEXP filled_with(const Array& cells) const;

 private:
  struct Place {
    Device* device;
    DType type;
    Home home;

    bool operator==(const Place& other) const {
      return device == other.device && type == other.type && home == other.home;
    }
  };

  explicit Form(SEXP x);

  std::string_view kind_;
  int type_;
  R_xlen_t length_;
  bool writes_through_ = false;
  std::optional<Place> place_;  // of an object, or of the copy that a plain result remembers
  Rcpp::RObject attributes_;    // an empty vector that wears them
};

}  // namespace gpumat
