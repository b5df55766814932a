// Reduces columns that are too short to share among work-items, on reducer_steps.cl. A work-group
// reads a stretch of whole columns in the order of memory, and each work-item then takes a column.

// Puts neighbouring columns in different banks of local memory.
#define PADDED(i) ((i) + (i) / 16)

INLINE State add_cells(State state, __local const VALUE* values, uint first, int count,
                       bool is_rerun) {
  for (int row = 0; row < count; row++) {
    state = add_to_run(state, values[PADDED(first + row)], row, is_rerun);
  }
  return state;
}

__kernel void reduce_short(__global RESULT* out, int rows, long cols, int cols_per_group,
                           int skip_missing, __global int* warning_flags, PARAMETERS) {
  __local VALUE values[PADDED(CELLS * THREADS)];
  const int id = get_local_id(0);
  const long first_col = GROUP_ACROSS * cols_per_group;
  const int own_cols = min((long)cols_per_group, cols - first_col);

  Inputs inputs[CELLS];
  int warnings = 0;
  UNROLL for (int turn = 0; turn < CELLS; turn++) {
    const int i = min(turn * THREADS + id, own_cols * rows - 1);
    inputs[turn] = load(first_col * rows + i, i % rows, first_col + i / rows, ARGUMENTS);
  }
  UNROLL for (int turn = 0; turn < CELLS; turn++) {
    values[PADDED(turn * THREADS + id)] = compute(inputs[turn], &warnings);
  }
  barrier(CLK_LOCAL_MEM_FENCE);

  for (int col = id; col < own_cols; col += THREADS) {
    State state = add_cells(empty_state(), values, col * rows, rows, false);
    if (restart_run(&state.partial)) state = add_cells(state, values, col * rows, rows, true);
    out[first_col + col] = finish(state, skip_missing, &warnings);
  }
  report(warnings, warning_flags);
}
