// Solves t x = b in place, for a lower triangle of side n <= THREADS. A work-group takes COLS
// columns, and a work-item one row of them. The triangle streams past, SPAN columns at a time.

// The sums of this many columns advance together, which hides each one's latency.
#define ABREAST 4

__kernel void substitute(MATRIX(t), MATRIX(b), int n, long cols, int diagonal) {
  __local T corner[SPAN * SPAN] __attribute__((aligned(16)));
  __local T solved[2][COLS][SPAN + 2] __attribute__((aligned(16)));
  __local Divisor pivots[THREADS];
  const int i = get_local_id(0), down = i % SPAN, across = i / SPAN;
  const long first = get_group_id(0) * COLS;
  const int count = min((long)COLS, cols - first);
#define IN_CORNER(top) (across < down && (top) + down < n ? AT(t, (top) + down, (top) + across) : 0)
  T x[COLS], coming = IN_CORNER(0);
  UNROLL for (int c = 0; c < COLS; c++) x[c] = i < n && c < count ? AT(b, i, first + c) : 0;
  pivots[i] = pivot_at(i < n ? AT(t, i, i) : 1, diagonal);

  for (int step = 0, top = 0; top < n; step++, top += SPAN) {
    const bool is_below = across > step && i < n;
    corner[i] = coming;
    if (across == step) UNROLL for (int c = 0; c < COLS; c++) solved[step & 1][c][down] = x[c];
    T entries[SPAN] = {0};
    if (is_below) UNROLL for (int k = 0; k < SPAN; k++) entries[k] = AT(t, i, top + k);
    coming = IN_CORNER(top + SPAN);
    barrier(CLK_LOCAL_MEM_FENCE);
    // A compiler that sees a loop here holds all of the corner in registers, and spills.
    ROLLED for (int turn = 0; turn < COLS; turn += THREADS) {
      const int c = turn + i;
      if (c >= count) continue;
      T side[SPAN];
      UNROLL for (int k = 0; k < SPAN; k++) side[k] = solved[step & 1][c][k];
      if (diagonal == ONES) {
        solve_corner(side, corner, pivots, false);
      } else {
        solve_corner(side, corner, pivots + top, true);
      }
      UNROLL for (int k = 0; k < SPAN; k++) solved[step & 1][c][k] = side[k];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (across == step) UNROLL for (int c = 0; c < COLS; c++) x[c] = solved[step & 1][c][down];
    UNROLL for (int left = 0; left < COLS; left += ABREAST) {
      if (!is_below || left >= count) continue;
      UNROLL for (int k = 0; k < SPAN; k++) {
        UNROLL for (int c = left; c < left + ABREAST; c++) {
          x[c] -= entries[k] * solved[step & 1][c][k];
        }
      }
    }
  }
  UNROLL for (int c = 0; c < COLS; c++) {
    if (i < n && c < count) AT(b, i, first + c) = x[c];
  }
}
