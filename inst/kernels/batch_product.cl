// The product of each pair of small matrices. A work-item makes PATCH x PATCH cells of one, and its
// neighbours' loads meet in the cache. An operand's members are `apart` cells apart.

#define PATCH 4
#define FOR_PATCH(i) UNROLL for (int i = 0; i < PATCH; i++)

__kernel void batch_product(__global T* out, MATRIX(a), long a_apart, MATRIX(b), long b_apart,
                            long count, int m, int n, int depth) {
  const int down = (m + PATCH - 1) / PATCH, across = (n + PATCH - 1) / PATCH;
  const long member = get_global_id(0) / (down * across);
  const int patch = get_global_id(0) - member * (down * across);
  const int row = patch % down, col = patch / down;
  if (member >= count) return;
  __global const T *rows[PATCH], *cols[PATCH];
  FOR_PATCH (i) {
    rows[i] = &AT(a, min(row + i * down, m - 1), 0) + member * a_apart;
    cols[i] = &AT(b, 0, min(col + i * across, n - 1)) + member * b_apart;
  }
  T sums[PATCH][PATCH] = {{0}};
#pragma unroll 4
  for (int k = 0; k < depth; k++) {
    T left[PATCH], right[PATCH];
    FOR_PATCH (i) left[i] = rows[i][k * a_col_stride], right[i] = cols[i][k * b_row_stride];
    FOR_PATCH (j)
      FOR_PATCH (i) sums[j][i] = fma(left[i], right[j], sums[j][i]);
  }
  // Hardware need not keep NA's payload through arithmetic.
  uint has_na = 0;
  bool has_nan = false;
  FOR_PATCH (j)
    FOR_PATCH (i) has_nan |= isnan(sums[j][i]);
  ROLLED for (int k = 0; k < depth && has_nan; k++) {
    FOR_PATCH (i) {
      has_na |= IS_NA(T, rows[i][k * a_col_stride]) << i;
      has_na |= IS_NA(T, cols[i][k * b_row_stride]) << (PATCH + i);
    }
  }
  FOR_PATCH (j)
    FOR_PATCH (i) {
      if (row + i * down >= m || col + j * across >= n) continue;
      out[(member * n + col + j * across) * m + row + i * down] =
          has_na & (1 << i | 1 << (PATCH + j)) ? NA(T) : sums[j][i];
    }
}
