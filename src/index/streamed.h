#pragma once

// Subsets, reshapings and joins of matrices that stream from files. A large result streams too.

#include "array/streaming.h"
#include "index/selection.h"

namespace gpumat {

// Rows and columns by their numbers from 0, or -1 for NA. `x` has a streaming recipe.
Array picked_lines(const Array& x, const Offsets& rows, const Offsets& cols);

// The same for cells in R's order, as one column.
Array picked_cells(const Array& x, const Offsets& cells);

// As reshaped() and joined(), for matrices that may be streamed.
Array reshaped_or_streamed(const Array& x, Index rows, Index cols);
Array joined_or_streamed(const std::vector<Array>& parts, bool side_by_side,
                         const Placement& where);

// Parts side by side, left as a recipe. And the parts of such a recipe, or null for any other.
Array streamed_join(const std::vector<Array>& parts, const Placement& where);
const std::vector<Array>* joined_parts(const MatrixRecipe& recipe);

}  // namespace gpumat
