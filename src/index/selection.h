#pragma once

#include <optional>
#include <vector>

#include "array/array.h"

namespace gpumat {

// The offsets of `count` lines in a buffer: evenly spaced, or picked from such, or else listed.
struct Offsets {
  Index count = 1, start = 0, step = 0;
  std::vector<Index> list = {};
  std::optional<Array> picks = std::nullopt;  // a whole buffer of integers from 1, or NA

  // Negative offsets stand for NA. They read as NA, and writes to them are dropped.
  static Offsets from(std::vector<Index> offsets);

  // The same without picks, for the host to work with.
  Offsets listed() const;

  // Not for picks.
  Index at(Index i) const { return list.empty() ? start + i * step : list[i]; }
};

// Cells of a buffer: (i, j) lies at the sum of the i-th row offset and the j-th column offset.
struct Selection {
  Offsets rows, cols;

  static Selection of(const Layout& layout) {
    return {{layout.rows, layout.offset, layout.row_stride}, {layout.cols, 0, layout.col_stride}};
  }

  // The cells of an array, with the first axis running fastest. None may have picks.
  static Selection of(const std::vector<Offsets>& axes);

  Index size() const { return rows.count * cols.count; }

  // Nothing unless both offsets are evenly spaced and rise.
  std::optional<Layout> as_layout() const;
};

// Whether the device has room to move these cells of the buffer, to or from `other_bytes`.
bool fits_on_device(const Buffer& buffer, const Selection& cells, Index other_bytes);

// The rest work on the host when it has not.

// The chosen cells, as a new dense matrix.
Array gather(const std::shared_ptr<Buffer>& buffer, const Selection& cells, Home home);

// Overwrites cells with `values`, recycled, which are dense and of the buffer's type. Only for
// a buffer that no Array can see yet: everything else goes through written().
void scatter(const std::shared_ptr<Buffer>& buffer, const Selection& cells, const Array& values);

// Values that scatter() accepts.
Array dense_values(const Array& values, DType type);

// The parts side by side, or one above another. Each has the result's extent the other way.
Array joined(const std::vector<Array>& parts, bool side_by_side, const Placement& where);

ProgramSpec selection_program(DType type);

}  // namespace gpumat
