// Solves t x = b in place, for a lower triangle of side n <= SIDE. A work-group takes COLS columns.

// As enum Diagonal in src/linalg/triangular.h.
INLINE T pivot_of(T stored, int diagonal) {
  return diagonal == 0 ? stored : diagonal == 1 || stored == 0 ? 1 : stored / 2;
}

__kernel void substitute(MATRIX(t), MATRIX(b), int n, long cols, int diagonal) {
  __local T triangle[PACKED_SIZE], pivots[SIDE], solved[COLS][SIDE];
  const long first = get_group_id(0) * COLS;
  T x[OWN_COUNT(COLS)], entries[OWN_COUNT(SIDE)];
  FOR_OWN (c, j, i, COLS) x[c] = i < n && first + j < cols ? AT(b, i, first + j) : 0;
  FOR_OWN (c, k, i, SIDE) entries[c] = i > k && i < n ? AT(t, i, k) : 0;
  FOR_SHARE (k, 0, SIDE) pivots[k] = k < n ? pivot_of(AT(t, k, k), diagonal) : 1;
  barrier(CLK_LOCAL_MEM_FENCE);
  // Dividing the columns now, and x at the end, keeps divisions out of the chain of steps.
  FOR_OWN (c, k, i, SIDE) {
    if (i > k)
      triangle[PACKED(i, k)] = diagonal == 1 || i >= n ? entries[c] : entries[c] / pivots[k];
  }
  for (int k = 0; k < n - 1; k++) {
    FOR_OWN (c, j, i, COLS) {
      if (i == k) solved[j][k] = x[c];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    FOR_OWN (c, j, i, COLS) {
      const T update = triangle[PACKED(max((int)i, k + 1), k)] * solved[j][k];
      x[c] -= i > k ? update : 0;
    }
  }
  FOR_OWN (c, j, i, COLS) {
    if (i < n && first + j < cols) AT(b, i, first + j) = x[c] / pivots[i];
  }
}
