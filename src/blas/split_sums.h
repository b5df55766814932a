#pragma once

// The last step of a sum that was split among work-groups, in one launch with the element-wise
// steps that follow it.

#include <optional>

#include "fuse/deferred.h"

namespace gpumat {

// The sums of the rows of a dense real matrix, left pending in a new Buffer or in that one.
Array deferred_row_sums(const Array& parts);
void defer_row_sums(const Array& parts, Buffer& sums);

// Sums whose first launch is pending too.
class UnbegunSums : public Deferred {
 public:
  // Runs that launch, and gives such a matrix. Nothing if they must be made in another way.
  virtual std::optional<Array> split_sums() const = 0;
};

// If they are such sums, leaves at most their last step pending.
void begin_sums(Buffer& sums);

// As evaluate_unless_streamed(). A chain on such sums is made along with them.
void evaluate_after_sums(const Array& x);

}  // namespace gpumat
