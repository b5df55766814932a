// Moves elements of T between a dense array and chosen cells of a buffer.
//
// Cell (i, j) of the selection lies at the sum of an offset for i and one for j. Each comes from a
// list, or from a start and a step, of which a subscript may pick some. A negative offset stands
// for an NA subscript.

#define OFFSETS(axis)                                                                    \
  __global const long *axis##_list, __global const int *axis##_picks, long axis##_start, \
      long axis##_step
#define SELECTION OFFSETS(row), OFFSETS(col), long rows, long count
#define OFFSET(axis, i) offset_of(axis##_list, axis##_picks, axis##_start, axis##_step, i)
#define ADDRESS(cell) address(OFFSET(row, cell % rows), OFFSET(col, cell / rows))

INLINE long offset_of(OFFSETS(axis), long i) {
  if (axis_list) return axis_list[i];
  const long line = axis_picks ? axis_picks[i] - 1L : i;
  return line < 0 ? -1 : axis_start + line * axis_step;
}

INLINE long address(long row, long col) { return row < 0 || col < 0 ? -1 : row + col; }

__kernel void gather(__global const T* buffer, __global T* values, SELECTION) {
  const long cell = get_global_id(0);
  if (cell >= count) return;
  const long at = ADDRESS(cell);
  values[cell] = at < 0 ? NA(T) : buffer[at];
}

// The values are recycled. A cell may be chosen twice only if there is one value.
__kernel void scatter(__global T* buffer, __global const T* values, long first_value,
                      long value_count, SELECTION) {
  const long cell = get_global_id(0);
  if (cell >= count) return;
  const long at = ADDRESS(cell);
  if (at >= 0) buffer[at] = values[first_value + cell % value_count];
}
