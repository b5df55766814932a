#pragma once

// Operations that move a sparse matrix's entries. Each throws MemoryError if it does not fit.

#include <utility>

#include "sparse/csr.h"

namespace gpumat {

// The row of each entry, counted from 0.
Array rows_of_entries(const Array& starts, Index entries);

// The pattern remembers its transpose, and the latest values of that.
Csr transposed(const Csr& x);

Csr without_zeros(const Csr& x);

// Both on the union of their patterns, with zeros where they had no entry.
std::pair<Csr, Csr> on_united_pattern(const Csr& a, const Csr& b);

// Both on the cells where both have an entry.
std::pair<Csr, Csr> on_shared_pattern(const Csr& a, const Csr& b);

// The cells of a dense matrix where `x` has entries. A vector has a value for each row.
Array cells_under(const Csr& x, const Array& dense);

// The cell in each of those rows and columns, which count from 0 and lie within the matrix.
Array cells_at(const Csr& x, const Array& rows, const Array& columns);

Array to_dense(const Csr& x);

// The cells that are not zero.
Csr to_sparse(const Array& dense);

}  // namespace gpumat
