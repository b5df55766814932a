#pragma once

// The S4 objects whose @address points to an Array.

#include <Rcpp/Lightest>

#include "array/array.h"

namespace gpumat {

enum class Rank : std::uint8_t { vector, matrix };

// Whether this is one of our objects, and not one of base R's.
inline bool is_object(SEXP x) { return TYPEOF(x) == S4SXP; }

// A copy, because finalizers that run during the operation may release the object.
Array array_of(SEXP object);

// Of one of our objects, or of a base vector or matrix.
Rank rank_of(SEXP x);

SEXP new_object(Array array, Rank rank);

// Empties the object and its aliases, and gives what it held: null if it was empty already.
std::shared_ptr<Buffer> take_buffer(SEXP object);

// Contexts are numbered from 1 in R.
inline Device& device_of_context(int context) { return Device::at(context - 1); }

}  // namespace gpumat
