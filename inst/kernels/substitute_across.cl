// As substitute.cl, for very many columns of b that lie side by side in memory. A work-item takes
// one column, SPAN rows at a time, and the work-group shares each square of the triangle.

__kernel void substitute_across(MATRIX(t), MATRIX(b), int n, long cols, int diagonal) {
  __local T square[SPAN * SPAN] __attribute__((aligned(16)));
  __local Divisor pivots[SPAN];
  const int down = get_local_id(0) % SPAN, across = get_local_id(0) / SPAN;
  const long col = get_global_id(0);
#define CELL(i) ((i) < n && col < cols ? AT(b, i, col) : 0)
  for (int top = 0; top < n; top += SPAN) {
    const int i = top + down;
    T x[SPAN];
    UNROLL for (int k = 0; k < SPAN; k++) x[k] = CELL(top + k);
    ROLLED for (int left = 0; left <= top; left += SPAN) {
      const T entry = i < n && left + across < i ? AT(t, i, left + across) : 0;
      T solved[SPAN] = {0};
      if (left < top) UNROLL for (int k = 0; k < SPAN; k++) solved[k] = CELL(left + k);
      barrier(CLK_LOCAL_MEM_FENCE);
      square[get_local_id(0)] = entry;
      if (left == top && across == 0) pivots[down] = pivot_at(i < n ? AT(t, i, i) : 1, diagonal);
      barrier(CLK_LOCAL_MEM_FENCE);
      if (left == top) break;
      UNROLL for (int k = 0; k < SPAN; k++) {
        UNROLL for (int r = 0; r < SPAN; r++) x[r] -= square[r + k * SPAN] * solved[k];
      }
    }
    solve_corner(x, square, pivots, true);
    UNROLL for (int k = 0; k < SPAN; k++) {
      if (top + k < n && col < cols) AT(b, top + k, col) = x[k];
    }
  }
}
