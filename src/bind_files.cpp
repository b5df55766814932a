// Matrices in files, and in raw vectors.

#include "array/streaming.h"
#include "bridge/dense_vector.h"
#include "bridge/files.h"
#include "bridge/objects.h"
#include "bridge/primitives.h"
#include "bridge/stored_form.h"
#include "bridge/vectors.h"
#include "file/reading.h"
#include "file/writing.h"

using namespace gpumat;

// Refuses a path that leads to no regular file.
// [[Rcpp::export(rng = false)]]
SEXP cpp_file_stamp(SEXP path) {
  return guarded([&] { return numbers_of(current_stamp(path_of(path))); });
}

// `check_size` is given the size of the file that was opened.
// [[Rcpp::export(rng = false)]]
SEXP cpp_file_matrix(SEXP path, SEXP cells, const Rcpp::Function& check_size, int context) {
  return primitive("file_matrix", {path, cells}, [&] {
    const auto file = std::make_shared<OpenFile>(path_of(path));
    check_size(number(file->stamp().bytes));
    return new_object(file_matrix(file, cells, device_of_context(context)), Rank::matrix);
  });
}

// The bytes of a raw vector or matrix, as integers.
// [[Rcpp::export(rng = false)]]
SEXP cpp_raw_matrix(SEXP bytes, int context) {
  return primitive("raw_matrix", {bytes}, [&] {
    const auto [rows, cols, rank] = shape_of(bytes);
    const Stored stored{bytes_in_memory(borrow(bytes)), 0, rows, cols, DType::integer, 8};
    return new_object(stored_matrix(stored, device_of_context(context)), rank);
  });
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_write_matrix(SEXP x, SEXP path, SEXP scratch, SEXP cells) {
  return primitive("write_matrix", {x, path, scratch, cells}, [&] {
    const Array values = array_of(x);
    const auto file = write_matrix(values, path_of(path), path_of(scratch));
    return new_object(file_matrix(file, cells, values.device()), Rank::matrix);
  });
}

// Whether its values will be read from a file, a part at a time, whenever they are used.
// [[Rcpp::export(rng = false)]]
SEXP cpp_is_streamed(SEXP x) {
  return guarded([&] { return is_object(x) && is_streamed(array_to_read(x)); });
}

// Whether it is cells of a file that its path still leads to.
// [[Rcpp::export(rng = false)]]
SEXP cpp_is_in_file(SEXP x) {
  return guarded([&] {
    const OpenFile* file = is_object(x) ? file_of(*array_to_read(x).buffer) : nullptr;
    return file != nullptr && file->is_at_its_path();
  });
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_sent_by_reference(SEXP x) {
  return guarded([&] { return new_object(sent_by_reference(array_of(x)), shape_of(x).rank); });
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_relink(SEXP x, SEXP path) {
  return guarded([&] {
    if (is_dense_vector(x)) relink(current_handle(x), path);
  });
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_mapped_files() {
  return guarded([] { return system::mapped_files(); });
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_watch_mapped_writes(SEXP path) {
  return guarded([&] { return watch_mapped_writes(path_of(path)); });
}
