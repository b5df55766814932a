// The sums of the columns of compressed rows of T, in doubles. Each work-group adds a run of rows
// into a column of `parts` of its own. No row has a column twice, so that needs no atomics.

// The first row of a part. A row counts as ROW_COST entries besides its own.
INLINE int first_row_of(long part, long parts, __global const int* starts, int rows) {
  const long reach = (starts[rows] + (long)ROW_COST * rows) * part / parts;
  int low = 0, high = rows;
  while (low < high) {
    const int middle = low + (high - low) / 2;
    if (starts[middle] + (long)ROW_COST * middle < reach)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

#define LOADS 4  // kept in flight by each work-item

__kernel __attribute__((reqd_work_group_size(THREADS, 1, 1))) void sum_columns(
    __global double* parts, long count, __global const int* starts, __global const int* columns,
    __global const T* values, int rows, int cols) {
  __global double* sums = parts + GROUP_ACROSS * cols;
  FOR_SHARE (col, 0, cols) sums[col] = 0;
  const int end_row = first_row_of(GROUP_ACROSS + 1, count, starts, rows);
  for (int row = first_row_of(GROUP_ACROSS, count, starts, rows); row < end_row; row++) {
    barrier(CLK_GLOBAL_MEM_FENCE);
    const long end = starts[row + 1];
    for (long first = starts[row] + get_local_id(0); first < end; first += LOADS * THREADS) {
      int own[LOADS];
      double terms[LOADS];
      UNROLL for (int e = 0; e < LOADS; e++) {
        const long entry = first + e * THREADS;
        own[e] = entry < end ? columns[entry] : -1;
        const T value = entry < end ? values[entry] : 0;
        const double old = entry < end ? sums[own[e]] : 0;
        terms[e] = IS_NA(T, value) || IS_NA(double, old) ? NA(double) : old + value;
      }
      UNROLL for (int e = 0; e < LOADS; e++) {
        if (own[e] >= 0) sums[own[e]] = terms[e];
      }
    }
  }
}
