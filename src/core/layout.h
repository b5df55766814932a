#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

namespace gpumat {

using Index = std::int64_t;

constexpr Index ceil_div(Index a, Index b) { return (a + b - 1) / b; }

constexpr Index next_power_of_two(Index n) {
  Index power = 1;
  while (power < n) power *= 2;
  return power;
}

// A rectangle of cells, by its first row and column.
struct Region {
  Index row, col, rows, cols;

  Index size() const { return rows * cols; }
  Region transposed() const { return {col, row, cols, rows}; }
};

// Where a matrix's cells lie in linear memory, in elements. A vector is one column.
struct Layout {
  Index rows = 0;
  Index cols = 0;
  Index row_stride = 1;
  Index col_stride = 1;
  Index offset = 0;

  static Layout dense(Index rows, Index cols) { return {rows, cols, 1, std::max<Index>(rows, 1)}; }

  Index size() const { return rows * cols; }
  Index at(Index row, Index col) const { return offset + row * row_stride + col * col_stride; }

  // Column-major and without gaps, like a matrix of R's.
  bool is_dense() const {
    return (rows <= 1 || row_stride == 1) && (cols <= 1 || col_stride == rows);
  }

  // Whether memory runs along the rows, so that the transpose is the faster to walk by column.
  bool is_row_major() const {
    if (rows > 1 && row_stride == 1) return false;
    return cols > 1 ? col_stride == 1 : rows > 1;
  }

  Layout transposed() const { return {cols, rows, col_stride, row_stride, offset}; }

  Layout block(const Region& part) const {
    return {part.rows, part.cols, row_stride, col_stride, at(part.row, part.col)};
  }

  // As one column.
  Layout diagonal() const { return {std::min(rows, cols), 1, row_stride + col_stride, 1, offset}; }

  bool operator==(const Layout& other) const {
    return rows == other.rows && cols == other.cols && row_stride == other.row_stride &&
           col_stride == other.col_stride && offset == other.offset;
  }
};

}  // namespace gpumat
