// Matrices in files, and in raw vectors.

#include "array/streaming.h"
#include "bridge/files.h"
#include "bridge/objects.h"
#include "bridge/session.h"
#include "bridge/vectors.h"
#include "file/reading.h"
#include "file/writing.h"

using namespace gpumat;

// Its size, and the seconds and nanoseconds of its last change.
// [[Rcpp::export(rng = false)]]
SEXP cpp_file_stamp(SEXP path) {
  return guarded([&] {
    const auto [bytes, seconds, nanoseconds] = current_stamp(path_of(path));
    return std::vector{number(bytes), number(seconds), number(nanoseconds)};
  });
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_file_matrix(SEXP location, int context) {
  return guarded(
      [&] { return new_object(file_matrix(location, device_of_context(context)), Rank::matrix); });
}

// The bytes of a raw vector or matrix, as integers.
// [[Rcpp::export(rng = false)]]
SEXP cpp_raw_matrix(SEXP bytes, int context) {
  return guarded([&] {
    const auto [rows, cols, rank] = shape_of(bytes);
    const Stored stored{bytes_in_memory(borrow(bytes)), 0, rows, cols, DType::integer, 8};
    return new_object(stored_matrix(stored, device_of_context(context)), rank);
  });
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_write_matrix(SEXP x, SEXP path, SEXP scratch) {
  return guarded([&] { write_matrix(array_of(x), path_of(path), path_of(scratch)); });
}

// Whether its values will be read from a file, a part at a time, whenever they are used.
// [[Rcpp::export(rng = false)]]
SEXP cpp_is_streamed(SEXP x) {
  return guarded([&] { return is_object(x) && is_streamed(array_to_read(x)); });
}

// Whether saving it stores where its file is.
// [[Rcpp::export(rng = false)]]
SEXP cpp_is_in_file(SEXP x) {
  return guarded([&] { return is_object(x) && !Rf_isNull(location_of(*array_to_read(x).buffer)); });
}
