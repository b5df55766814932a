// Reduces each line of a generated expression, on reducer_steps.cl. ALONG_<what> says what a line
// is.
//
// A work-group is a rectangle of `lanes` work-items along the lines by the rest across them, laid
// so that neighbours read neighbouring memory. Grid axis 1 cuts lines into splits. If there are
// several, each leaves its State for merge_splits.cl.

INLINE Inputs load_at(long line, long position, long rows, long groups, PARAMETERS) {
#if defined(ALONG_all)
  const long col = position / rows, row = position - col * rows;
#elif defined(ALONG_rows)
  const long row = line, col = position;
#else
  const long row = position, col = line / groups;
#endif
  return load(row + col * rows, row, col, ARGUMENTS);
}

// ALONG_groups cuts each column into `groups` lines, at the rows in `starts`. If the lines began
// in an earlier tile, `first_position` is how far they have come.
__kernel void reduce(__global RESULT* out, __global State* parts, long rows, long lines,
                     long length, long split_length, long splits, long first_position, int lanes,
                     int skip_missing, __global const int* starts, long groups,
                     __global int* warning_flags, PARAMETERS) {
  __local State states[THREADS];
  const int id = get_local_id(0), across = THREADS / lanes;
#ifdef ALONG_rows
  const int lane = id / across, gap = across;
  const long line = GROUP_ACROSS * across + id % across;
#else
  const int lane = id % lanes, gap = 1;
  const long line = GROUP_ACROSS * across + id / lanes;
#endif
#ifdef ALONG_groups
  const long start = starts[line % groups], stop = starts[line % groups + 1];
#else
  const long start = 0, stop = length;
  groups = 1;
#endif
  const long split = GROUP_DOWN, first = start + split * split_length;
  const long end = line < lines ? min(stop, first + split_length) : 0;

  State state = empty_state();
  int warnings = 0;
  bool is_rerun = false;
  do {
    for (long position = first + lane; position < end; position += CELLS * lanes) {
      Inputs inputs[CELLS];
      UNROLL for (int turn = 0; turn < CELLS; turn++) {
        inputs[turn] =
            load_at(line, min(position + turn * lanes, end - 1), rows, groups, ARGUMENTS);
      }
      UNROLL for (int turn = 0; turn < CELLS; turn++) {
        const long at = position + turn * lanes;
        if (at < end) {
          state =
              add_to_run(state, compute(inputs[turn], &warnings), first_position + at, is_rerun);
        }
      }
    }
    is_rerun = restart_run(&state.partial);
  } while (is_rerun);

  state = merge_lanes(state, states, lane, lanes, gap);
  if (lane == 0 && line < lines) {
    if (parts)
      parts[line * splits + split] = state;
    else
      out[line] = finish(state, skip_missing, &warnings);
  }
  report(warnings, warning_flags);
}
