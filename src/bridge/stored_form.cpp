#include "bridge/stored_form.h"

#include <cmath>

#include "array/streaming.h"
#include "bridge/files.h"
#include "bridge/vectors.h"
#include "core/error.h"

namespace gpumat {
namespace {

using Rcpp::List;
using Rcpp::Named;

constexpr int kVersion = 2;

// Fletcher's two running sums, modulo 2^64. `bytes` may be NULL.
std::string checksum(SEXP bytes, const Window& window) {
  std::uint64_t sum = 0;
  std::uint64_t sum_of_sums = 0;
  const auto add = [&](std::uint64_t word) { sum_of_sums += sum += word; };
  if (!Rf_isNull(bytes)) {
    const auto* words = reinterpret_cast<const std::uint32_t*>(RAW(bytes));
    std::for_each(words, words + Rf_xlength(bytes) / 4, add);
  }
  const Layout& x = window.layout;
  for (const Index number : {x.rows, x.cols, x.row_stride, x.col_stride, x.offset}) add(number);
  return text(std::hex, sum, "-", sum_of_sums);
}

List form_of(const Window& window, SEXP bytes = R_NilValue) {
  const auto numbers = [](Index a, Index b, bool both) {
    std::vector<double> pair{static_cast<double>(a), static_cast<double>(b)};
    pair.resize(both ? 2 : 1);
    return pair;
  };
  const Layout& x = window.layout;
  return List::create(Named("version") = kVersion,
                      Named("extents") = numbers(x.rows, x.cols, window.rank == Rank::matrix),
                      Named("strides") = numbers(x.row_stride, x.col_stride, true),
                      Named("offset") = static_cast<double>(x.offset),
                      Named("checksum") = checksum(bytes, window));
}

Rcpp::RObject room_for(const Array& cells) {
  try {
    return allocate_bytes(cells.bytes());
  } catch (const MemoryError& error) {
    if (!comes_from_a_file(cells)) throw;
    throw MemoryError(text(error.what(),
                           " To save a reference in place of these cells, save "
                           "gpuWrite(x, path), with a path outside tempdir()."),
                      error.figures());
  }
}

List form_with_cells(const Array& cells, const Window& window) {
  const OpScope scope("save");
  evaluate_unless_streamed(cells);
  const Rcpp::RObject bytes = room_for(cells);
  to_host(cells, {RAW(bytes), cells.type(), Layout::dense(cells.rows(), cells.cols())});
  List form = form_of(window, bytes);
  form["type"] = std::string(name(cells.type()));
  form["family"] = cells.home() == Home::host ? "gpu" : "vcl";
  form["bytes"] = bytes;
  return form;
}

List form_without_cells(const char* reason) {
  return List::create(Named("version") = kVersion, Named("gone") = reason);
}

bool is_gone(Buffer& buffer) {
  if (!buffer.device().is_lost() || buffer.count() == 0) return false;
  try {
    buffer.evaluate();
  } catch (const Error&) {
    return true;
  }
  return !buffer.host_copy();
}

// Kernels check no bounds, and they count on lines that are contiguous and do not overlap.
bool lies_within(const Layout& x, Index count) {
  if (x.rows == 0 || x.cols == 0) return x.offset <= count;
  const auto reach = [](Index extent, Index stride) {
    return static_cast<double>(extent - 1) * static_cast<double>(stride);
  };
  const bool in_lines = x.rows == 1 || x.cols == 1 ||
                        (x.row_stride == 1 && x.col_stride >= x.rows) ||
                        (x.col_stride == 1 && x.row_stride >= x.cols);
  return in_lines && x.row_stride > 0 && x.col_stride > 0 &&
         reach(x.rows, x.row_stride) + reach(x.cols, x.col_stride) <
             static_cast<double>(count - x.offset);
}

Window window_in(SEXP form, const Buffer& buffer, SEXP bytes = R_NilValue) {
  const std::vector<Index> extents = counts_field(form, "extents", 1, 2);
  const std::vector<Index> strides = counts_field(form, "strides", 2, 2);
  const Rank rank = extents.size() == 2 ? Rank::matrix : Rank::vector;
  const Layout layout{extents[0], rank == Rank::matrix ? extents[1] : 1, strides[0], strides[1],
                      counts_field(form, "offset", 1, 1)[0]};
  const bool allowed = rank == Rank::vector || std::max(layout.rows, layout.cols) <= INT_MAX;
  if (!allowed || !lies_within(layout, buffer.count())) refuse_damaged("extents");
  if (checksum(bytes, {layout, rank}) != text_field(form, "checksum")) refuse_damaged("checksum");
  return {layout, rank};
}

std::shared_ptr<Buffer> buffer_in(SEXP form) {
  if (SEXP file = field(form, "file"); !Rf_isNull(file)) {
    return referred_matrix(file, current_device()).buffer;
  }
  const DType type = type_field(form);
  const std::string family = text_field(form, "family");
  if (family != "gpu" && family != "vcl") refuse_damaged("family");
  SEXP bytes = field(form, "bytes");
  if (TYPEOF(bytes) != RAWSXP || Rf_xlength(bytes) % size_of(type) != 0) refuse_damaged("bytes");
  return std::make_shared<Buffer>(Device::absent(), type, Rf_xlength(bytes) / size_of(type),
                                  family == "gpu" ? Home::host : Home::device, borrow(bytes));
}

List form_of_values(const Held& held) {
  const std::shared_ptr<Buffer> buffer = held.variable->buffer;
  const bool has_views = held.variable->parent.has_value();
  const Array cells{buffer, has_views ? Layout::dense(buffer->count(), 1) : held.window.layout};
  if (is_saved_as_reference(cells)) {
    List form = form_of(held.window);
    form["file"] = reference_of(*buffer);
    return form;
  }
  if (is_gone(*buffer)) {
    warn(text("An object was saved without its data, which was only on ",
              buffer->device().info().name, "."));
    return form_without_cells("lost");
  }
  const Window own{Layout::dense(cells.rows(), cells.cols()), held.window.rank};
  return form_with_cells(cells, has_views ? held.window : own);
}

}  // namespace

List stored_form(SEXP handle) {
  const Held held = held_at(handle);
  if (!held.variable) return form_without_cells("released");
  if (!Rf_isNull(anchor_of(handle))) {
    List form = form_of(held.window);
    form["anchor"] = anchor_of(handle);
    return form;
  }
  // One object that is gone must not stop save.image() from rescuing the others.
  try {
    return form_of_values(held);
  } catch (const FileError& error) {
    warn(text("An object was saved without its data. ", error.what()));
    return form_without_cells("changed");
  }
}

List vector_form(SEXP handle, Index length) {
  return List::create(Named("address") = handle, Named("length") = static_cast<double>(length));
}

std::pair<SEXP, Index> vector_in(SEXP form) {
  if (TYPEOF(form) != VECSXP) refuse_damaged("address");
  return {field(form, "address"), counts_field(form, "length", 1, 1)[0]};
}

void relink(SEXP handle, SEXP path) {
  if (TYPEOF(handle) != EXTPTRSXP || R_ExternalPtrAddr(handle) != nullptr) return;
  SEXP form = loaded_form(handle);
  if (TYPEOF(form) != VECSXP) return;
  SEXP anchor = field(form, "anchor");
  if (TYPEOF(anchor) == EXTPTRSXP) form = loaded_form(anchor);
  SEXP saved = TYPEOF(form) == VECSXP ? field(form, "file") : R_NilValue;
  if (Rf_isNull(saved)) return;
  const Array found = referred_matrix(saved, current_device(), path);
  // So that restoring it need not read the file again.
  List updated(form);
  updated["file"] = reference_of(*found.buffer);
  held_at(handle);
}

Restored restored(SEXP form) {
  if (TYPEOF(form) != VECSXP) {
    throw LostError(
        "This object was saved without its data, as serialization version 2 does to those of "
        "format 1. Save deepcopy() of the original, or use version = 3.");
  }
  const Index version = counts_field(form, "version", 1, 1)[0];
  if (version == 0) refuse_damaged("version");
  if (version > kVersion) {
    throw Error("format",
                text("This object was saved in format ", version,
                     " by a newer gpumat. This one reads up to format ", kVersion, ": update it."));
  }
  if (!Rf_isNull(field(form, "gone"))) {
    const std::string reason = text_field(form, "gone");
    if (reason == "released") return {{}, R_NilValue};
    throw LostError(text("This object's data is gone: its ",
                         reason == "changed" ? "file had changed" : "device had stopped working",
                         " when it was saved."));
  }
  SEXP anchor = field(form, "anchor");
  if (Rf_isNull(anchor)) {
    auto variable = std::make_shared<Variable>(Variable{buffer_in(form)});
    return {{variable, window_in(form, *variable->buffer, field(form, "bytes"))}, R_NilValue};
  }
  // An anchor with an anchor of its own could lead round in a circle.
  if (TYPEOF(anchor) != EXTPTRSXP) refuse_damaged("anchor");
  SEXP anchors_form = loaded_form(anchor);
  if (TYPEOF(anchors_form) == VECSXP && !Rf_isNull(field(anchors_form, "anchor")))
    refuse_damaged("anchor");
  const Held& parent = held_at(anchor);
  if (!parent.variable) refuse_damaged("anchor");
  parent.variable->parent = parent.window;
  return {{parent.variable, window_in(form, *parent.variable->buffer)}, anchor};
}

}  // namespace gpumat
