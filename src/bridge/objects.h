#pragma once

// Dense objects. Each has our S4 class and slots, and is one of three things:
// - a vector of bridge/dense_vector.h, as every result is;
// - a plain vector onto which R copied an object's attributes. Its values are host data;
// - an S4SXP that was saved in format 1, whose @address alone knows its shape and values.

#include <Rcpp/Lightest>

#include "array/array.h"

namespace gpumat {

enum class Rank : std::uint8_t { vector, matrix };

// The dimensions of a matrix, or of a vector as one column.
struct Shape {
  Index rows, cols;
  Rank rank;

  // From a vector's length, or dimensions. An array of another rank counts as a vector.
  static Shape from(SEXP extents);

  Index size() const { return rows * cols; }
  bool operator==(const Shape& other) const {
    return rows == other.rows && cols == other.cols && rank == other.rank;
  }

  // Such as "3 x 4", or "a vector of length 3".
  std::string describe() const;
};

// Our slots or a dense class. R may have copied them onto text, or an array of three dimensions.
bool has_our_attributes(SEXP x);

// Whether this is one of our objects, and of a type and shape that a device can take.
bool is_object(SEXP x);

// Whether it is of vclArray() or gpuArray(). That is a vector to array_of().
bool is_array_object(SEXP x);

// Whether it is a vector, a matrix or an array of ours.
bool is_dense(SEXP x);

// Whether it is one of ours, or base R's numbers, with no attribute that a result would inherit.
// Such operands skip the R code, which takes several times as long as a launch.
bool is_bare(SEXP x);

// False only if it has no attributes but its class, slots, dimensions and labels.
bool has_extras(SEXP x);

// A copy, because finalizers that run during the operation may release the object.
Array array_of(SEXP object);

// For reading alone, which a loaded object does without a device.
Array array_to_read(SEXP object);

// Of one of our objects, or of a base vector or matrix.
Shape shape_of(SEXP x);

SEXP new_object(Array array, Rank rank);

// Of that kind, with these dimensions and any dimnames.
SEXP new_array_object(Array cells, SEXP dim, SEXP dimnames);

// The same object, with attributes of its own. That is never of format 1.
SEXP new_alias(SEXP object);

// An object over other cells of the parent's buffer. From then on, both write through.
SEXP new_view(SEXP parent, const Layout& layout, Rank rank);

// A new object with the values of the one that a view was first taken of.
SEXP new_parent(SEXP view);

// Whether assigning into the object changes it, and does not make a new one.
bool writes_through(SEXP object);

// Null for a plain vector, whose attributes were copied from some other object.
SEXP handle_of(SEXP object);
void attach_handle(SEXP object, SEXP handle);

// Must come before array_of() where the result goes to new_view() or replace_array().
void prepare_to_write(SEXP object);

// Objects that differ from it in attributes alone no longer change with it, unless it has views.
void part_from_aliases(SEXP object);

// Gives the object, its aliases and its views a new version of their buffer.
// The layout may differ only if there are no views.
void replace_array(SEXP object, Array array);

// Pins the object's memory for other people's code. What that writes changes the object, its
// aliases and its views, and nothing else.
Pin lend(SEXP object, bool to_write);

// The dimnames, or a list of a vector's names. Empty or NULL if there are none.
SEXP labels_of(SEXP x);

// Changes the labels that every variable holding this very object sees.
void replace_labels(SEXP object, SEXP labels);

// Empties the object and its aliases, and gives what it held: null if it was empty already.
std::shared_ptr<Buffer> take_buffer(SEXP object);

// Contexts are numbered from 1 in R.
inline Device& device_of_context(int context) { return Device::at(context - 1); }
Device& current_device();

}  // namespace gpumat
