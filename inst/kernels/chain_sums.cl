// Sums along each line of a generated expression, one of whose inputs is a product of depth DEPTH.
// That input's cell is a row of `own`, which the line has, times a row of `walked`, which the place
// along the line has. With WEIGHTED, a line has WIDTH sums, each weighted by a column of `weights`.
// If PAIRED, the values are complex, and their imaginary parts have `second_sums` without weights.
//
// Grid axis 1 numbers the splits of the lines' length, each with `sums` of its own. The order of
// adding is fixed. chain_few_lines.cl or chain_many_lines.cl follows, with the kernel.

#define T SUM

#if PAIRED
#define FIRST(value) (value).x
#define SECOND(value) (value).y
#else
#define FIRST(value) (value)
#define SECOND(value) (T)0
#endif

#define CHAIN_PARAMETERS                                                                      \
  long lines, long length, long turns, __global T *second_sums, const MATRIX(own),            \
      const MATRIX(walked), const MATRIX(weights), MATRIX(sums), __global int *warning_flags, \
      PARAMETERS

INLINE Inputs load_place(long line, long place, long lines, long length, PARAMETERS) {
  const long row = OF_ROWS ? line : place, col = OF_ROWS ? place : line;
  return load(row + col * (OF_ROWS ? lines : length), row, col, ARGUMENTS);
}
