// Finishes lines that reduce.cl cut into splits, with `lanes` work-items to a line. A line that
// runs through several tiles starts from its State in `earlier`, or leaves it in `later`, or both.

__kernel void merge_splits(__global RESULT* out, __global const State* parts, long lines,
                           long splits, int lanes, int skip_missing, __global const State* earlier,
                           __global State* later, __global int* warning_flags) {
  __local State states[THREADS];
  const int lane = get_local_id(0) % lanes;
  const long line = get_global_id(0) / lanes;
  const bool leads = lane == 0 && line < lines;
  State state = leads && earlier ? earlier[line] : empty_state();
  for (long split = lane; split < splits && line < lines; split += lanes)
    state = merge(state, parts[line * splits + split]);
  state = merge_lanes(state, states, lane, lanes, 1);
  int warnings = 0;
  if (leads && later) later[line] = state;
  if (leads && !later) out[line] = finish(state, skip_missing, &warnings);
  report(warnings, warning_flags);
}
