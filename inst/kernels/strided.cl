// Opens the kernels of the factorisations.

// The cells of a block of `lines` x SIDE that a work-item keeps in registers: its c-th lies at
// `place` in line `line`.
#define OWN_COUNT(lines) ((lines)*SIDE / THREADS)
#define FOR_OWN(c, line, place, lines)                                            \
  UNROLL for (uint c = 0, e = get_local_id(0), line = e / SIDE, place = e % SIDE; \
              c < OWN_COUNT(lines); c++, e += THREADS, line = e / SIDE, place = e % SIDE)

#define SYNC barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)

// Where (i, j) of the lower triangle of a square of side SIDE lies when its columns are packed.
#define PACKED(i, j) ((j) * (2 * SIDE - 1 - (j)) / 2 + (i))
#define PACKED_SIZE (SIDE * (SIDE + 1) / 2)

// A column whose squares sum to less has lost digits to underflow. Beside the ones that the matrix
// was scaled to, it is nothing.
#define NEGLIGIBLE_SQUARES (JOIN(LEAST_, T) / JOIN(EPSILON_, T))

// LINPACK's reflector I - u u' / u[0] takes a column x to (-norm, 0, ...), with u = x / norm + e.
// This gives that norm, or zero if the column needs no reflector.
INLINE T signed_norm(T first, T squares_below) {
  const T squares = first * first + squares_below;
  return squares < NEGLIGIBLE_SQUARES ? 0 : first < 0 ? -sqrt(squares) : sqrt(squares);
}
