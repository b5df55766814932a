// Writes a generated expression into a dense matrix. Each work-item makes CELLS cells.

#ifndef SQUARE

// Work-groups take consecutive stretches of memory.
INLINE bool place(int turn, long rows, long cols, long* cell, long* row, long* col) {
  const long wanted = (GROUP_ACROSS * CELLS + turn) * THREADS + get_local_id(0);
  *cell = min(wanted, rows * cols - 1);
  *col = *cell / rows;
  *row = *cell - *col * rows;
  return wanted == *cell;
}

#else

// An operand is transposed. Work-groups take squares, and each 32 neighbours a patch such as 8 x 4,
// so that both orientations are read in whole sectors and the rest of each line is still in cache.
INLINE bool place(int turn, long rows, long cols, long* cell, long* row, long* col) {
  const uint down = (rows + SQUARE - 1) / SQUARE, group = GROUP_ACROSS;
  const uint index = turn * THREADS + get_local_id(0), patch = index / 32;
  const uint patches_down = SQUARE / PATCH_ROWS;
  const long i =
      (long)(group % down) * SQUARE + patch % patches_down * PATCH_ROWS + index % PATCH_ROWS;
  const long j = (long)(group / down) * SQUARE + patch / patches_down * (32 / PATCH_ROWS) +
                 index % 32 / PATCH_ROWS;
  *row = min(i, rows - 1);
  *col = min(j, cols - 1);
  *cell = *row + *col * rows;
  return i < rows && j < cols;
}

#endif

__kernel void map(__global VALUE* out, long rows, long cols, __global int* warning_flags,
                  PARAMETERS) {
  Inputs inputs[CELLS];
  long cell, row, col;
  int warnings = 0;
  UNROLL for (int turn = 0; turn < CELLS; turn++) {
    place(turn, rows, cols, &cell, &row, &col);
    inputs[turn] = load(cell, row, col, ARGUMENTS);
  }
  UNROLL for (int turn = 0; turn < CELLS; turn++) {
    const VALUE value = compute(inputs[turn], &warnings);
    if (place(turn, rows, cols, &cell, &row, &col)) out[cell] = value;
  }
  report(warnings, warning_flags);
}
