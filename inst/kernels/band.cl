// Gaussian elimination without pivoting on a band of up to SIDE rows. src/linalg/band.h says what
// comes of it.
//
// A work-group takes a few columns beyond the band's corner. It eliminates the corner too, which is
// quicker than a launch for that alone. Work-items form a square of side SPAN, and each keeps every
// SPAN-th row and column in registers: OWN x OWN cells of the corner, and OWN x BESIDE.

#define OWN 4
#define SIDE (OWN * SPAN)
#define FOR_OWN_ROWS(r, first) UNROLL for (int r = first; r < OWN; r++)
#define FOR_OWN_COLS(c, first) UNROLL for (int c = first; c < OWN + BESIDE; c++)

__kernel void eliminate_band(MATRIX(from), MATRIX(to), MATRIX(signs), int rows, long cols,
                             int is_symmetric) {
  // Each step shares a row and, after it, a column.
  __local T lines[2][3 * SIDE], pivots[SIDE];
  const int down = get_local_id(0) % SPAN, across = get_local_id(0) / SPAN;
#define ROW(r) (down + (r)*SPAN)
#define COL(c) (across + (c)*SPAN + ((c) < OWN ? 0 : (long)get_group_id(0) * BESIDE * SPAN))
  T x[OWN][OWN + BESIDE];
  FOR_OWN_ROWS (r, 0) {
    FOR_OWN_COLS (c, 0) x[r][c] = ROW(r) < rows && COL(c) < cols ? AT(from, ROW(r), COL(c)) : 0;
  }

  FOR_OWN_ROWS (stage, 0) {
    for (int step = 0, k = stage * SPAN; step < SPAN && k < rows; step++, k++) {
      __local T *row = lines[k & 1], *column = is_symmetric ? row : row + 2 * SIDE;
      if (down == step)
        FOR_OWN_COLS (c, stage) row[across + c * SPAN] = x[stage][c];
      if (across == step && !is_symmetric)
        FOR_OWN_ROWS (r, stage) column[ROW(r)] = x[r][stage];
      barrier(CLK_LOCAL_MEM_FENCE);
      const T pivot = row[k] + (is_symmetric ? 0 : row[k] < 0 ? -1 : 1);
      const Divisor by = divisor_of(pivot);
      if (get_local_id(0) == 0) pivots[k] = pivot;
      FOR_OWN_ROWS (r, stage) {
        const T factor = quotient(column[ROW(r)], by);
        if (r == stage && down <= step) continue;
        FOR_OWN_COLS (c, stage) x[r][c] -= factor * row[across + c * SPAN];
      }
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE);

  FOR_OWN_ROWS (r, 0) {
    if (ROW(r) >= rows) continue;
    const T pivot = pivots[ROW(r)];
    const T scale = !is_symmetric ? sign(pivot) : pivot > 0 ? sqrt(pivot) : NAN;
    const T diagonal = is_symmetric ? scale : fabs(pivot);
    const Divisor by = divisor_of(scale);
    FOR_OWN_COLS (c, 0) {
      if (COL(c) < ROW(r) || COL(c) >= cols || (c < OWN && get_group_id(0) > 0)) continue;
      AT(to, ROW(r), COL(c)) = COL(c) == ROW(r) ? diagonal : quotient(x[r][c], by);
    }
    if (!is_symmetric && across == 0 && get_group_id(0) == 0) AT(signs, ROW(r), 0) = -scale;
  }
}
