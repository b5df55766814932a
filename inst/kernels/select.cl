// Moves elements of T between a dense array and chosen cells of a buffer.
//
// Cell (i, j) of the selection lies at the sum of an offset for i and one for j. Each comes from a
// list, or without one from a start and a step. A negative offset stands for an NA subscript.

#define SELECTION                                                                              \
  __global const long *row_list, long row_start, long row_step, __global const long *col_list, \
      long col_start, long col_step, long rows, long count
#define ADDRESS(cell)                                            \
  address(offset_of(row_list, row_start, row_step, cell % rows), \
          offset_of(col_list, col_start, col_step, cell / rows))

INLINE long offset_of(__global const long* list, long start, long step, long i) {
  return list ? list[i] : start + i * step;
}

INLINE long address(long row, long col) { return row < 0 || col < 0 ? -1 : row + col; }

__kernel void gather(__global const T* buffer, __global T* values, SELECTION) {
  const long cell = get_global_id(0);
  if (cell >= count) return;
  const long at = ADDRESS(cell);
  values[cell] = at < 0 ? NA(T) : buffer[at];
}

// No cell may be chosen twice. The values are recycled.
__kernel void scatter(__global T* buffer, __global const T* values, long first_value,
                      long value_count, SELECTION) {
  const long cell = get_global_id(0);
  if (cell >= count) return;
  const long at = ADDRESS(cell);
  if (at >= 0) buffer[at] = values[first_value + cell % value_count];
}
