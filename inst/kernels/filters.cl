// R's linear filters of each column of x. `out` is dense. The terms are added in R's order, and a
// missing one gives NA.

#pragma OPENCL FP_CONTRACT OFF

// A work-item for each cell. The first weight is for the value `ahead` rows on.
__kernel void moving_filter(__global T* out, MATRIX(x), MATRIX(weights), long rows, long cols,
                            long count, long ahead, int is_circular) {
  const long cell = get_global_id(0), col = cell / rows, first = cell - col * rows + ahead;
  if (col >= cols) return;
  bool is_missing = !is_circular && (first >= rows || first < count - 1);
  T sum = 0;
  long row = first < rows ? first : first - rows;
  for (long j = 0; j < count && !is_missing; j++, row = (row == 0 ? rows : row) - 1) {
    const T value = AT(x, row, col);
    is_missing = isnan(value);
    sum += AT(weights, j, 0) * value;
  }
  out[cell] = is_missing ? NA(T) : sum;
}

// A work-item for each column, which reads only results of its own. It goes on from row `from`.
// `init` has the results before the first, latest first.
__kernel void recursive_filter(__global T* out, MATRIX(x), MATRIX(weights), MATRIX(init), long rows,
                               long cols, long count, long from, long to) {
  const long col = get_global_id(0);
  if (col >= cols) return;
  out += col * rows;
  for (long row = from; row < to; row++) {
    T sum = AT(x, row, col);
    bool is_missing = IS_NA(T, sum);
    for (long j = 0; j < count; j++) {
      const T earlier = j < row ? out[row - 1 - j] : AT(init, j - row, col);
      is_missing |= isnan(earlier) != 0;
      sum += earlier * AT(weights, j, 0);
    }
    out[row] = is_missing ? NA(T) : sum;
  }
}
