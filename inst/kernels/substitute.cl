// Solves t x = b in place, for a lower triangle of side n <= THREADS. A work-group takes COLS
// columns, and a work-item one row of them. The triangle streams past, STEP columns at a time.

#define STEP (THREADS < 16 ? THREADS : 16)

// As enum Diagonal in src/linalg/triangular.h.
INLINE T pivot_of(T stored, int diagonal) {
  return diagonal == 0 ? stored : diagonal == 1 || stored == 0 ? 1 : stored / 2;
}

// One work-item, so that the chain of steps has no barrier in it.
INLINE void solve_corner(__local T* side, __local const T* corner, __local const T* pivots,
                         __local const T* inverses) {
  T x[STEP];
  UNROLL for (int i = 0; i < STEP; i++) x[i] = side[i];
  UNROLL for (int k = 0; k < STEP; k++) {
    side[k] = x[k] = quotient(x[k], pivots[k], inverses[k]);
    UNROLL for (int i = k + 1; i < STEP; i++) x[i] -= corner[i + k * STEP] * x[k];
  }
}

__kernel void substitute(MATRIX(t), MATRIX(b), int n, long cols, int diagonal) {
  __local T corner[STEP * STEP], pivots[THREADS], inverses[THREADS], solved[2][COLS][STEP + 2];
  const int i = get_local_id(0);
  const long first = get_group_id(0) * COLS;
  const int count = min((long)COLS, cols - first);
#define ENTRY(k) ((k) < i && i < n ? AT(t, i, k) : 0)
  T x[COLS], entries[STEP], coming[STEP];
  UNROLL for (int c = 0; c < COLS; c++) x[c] = i < n && c < count ? AT(b, i, first + c) : 0;
  UNROLL for (int k = 0; k < STEP; k++) coming[k] = ENTRY(k);
  pivots[i] = i < n ? pivot_of(AT(t, i, i), diagonal) : 1;
  inverses[i] = 1 / pivots[i];

  for (int top = 0, turn = 0; top < n; top += STEP, turn ^= 1) {
    const int below = i - top;
    const bool is_in_corner = below >= 0 && below < STEP;
    UNROLL for (int k = 0; k < STEP; k++) entries[k] = coming[k], coming[k] = ENTRY(top + STEP + k);
    if (is_in_corner) {
      UNROLL for (int k = 0; k < STEP; k++) corner[below + k * STEP] = entries[k];
      UNROLL for (int c = 0; c < COLS; c++) solved[turn][c][below] = x[c];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    FOR_SHARE (c, 0, count) solve_corner(solved[turn][c], corner, pivots + top, inverses + top);
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLL for (int c = 0; c < COLS; c++) {
      if (is_in_corner) x[c] = solved[turn][c][below];
      if (below < STEP || i >= n || c >= count) continue;
      UNROLL for (int k = 0; k < STEP; k++) x[c] -= entries[k] * solved[turn][c][k];
    }
  }
  UNROLL for (int c = 0; c < COLS; c++) {
    if (i < n && c < count) AT(b, i, first + c) = x[c];
  }
}
