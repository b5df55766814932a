#pragma once

#include <limits>
#include <map>
#include <memory>
#include <optional>

#include "array/array.h"

namespace gpumat {

// Entries are counted in R's integers, as the Matrix package counts them. One is kept for the end.
inline constexpr Index kMostEntries = std::numeric_limits<std::int32_t>::max() - 1;

// Where a sparse matrix has entries, in compressed rows. Kernels trust it, so one from outside must
// pass check_pattern(). Matrices that differ only in their values share one.
struct Pattern {
  Array starts;   // each row's first entry, and then the number of entries
  Array columns;  // of each entry, from 0, and rising within a row
  Index cols;

  // The rest is worked out when it is first needed.

  // As in inst/kernels/csr_product.cl.
  struct Cuts {
    Array places;
    bool split_rows;
  };
  mutable std::map<Index, Cuts> cuts_by_length = {};

  struct Transpose {
    std::shared_ptr<const Pattern> pattern;
    Array order;  // the entry that each of its entries was
    std::weak_ptr<Buffer> last_source = {};
    Array last_values = {};
  };
  mutable std::optional<Transpose> transpose = {};
};

// Each of its three vectors is the whole of a buffer.
struct Csr {
  std::shared_ptr<const Pattern> pattern;
  Array values;

  const Array& starts() const { return pattern->starts; }
  const Array& columns() const { return pattern->columns; }
  Index rows() const { return starts().size() - 1; }
  Index cols() const { return pattern->cols; }
  Index entries() const { return values.size(); }
  Device& device() const { return values.device(); }
  DType type() const { return values.type(); }
};

Csr make_csr(const Array& starts, const Array& columns, Index cols, const Array& values);

// These throw unless the vectors describe such a matrix. The first reads them on the host.
void check_pattern(const Array& starts, const Array& columns, Index rows, Index cols);
void check_values(const Array& columns, const Array& values);

Csr with_values(std::shared_ptr<const Pattern> pattern, const Array& values);

Csr in_type(const Csr& x, DType type);

void check_entries(double count);

}  // namespace gpumat
