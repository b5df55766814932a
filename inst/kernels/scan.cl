// The running reduction of each line of a generated expression, on reducer_steps.cl. Lines lie one
// after another, and `lanes` work-items share each. Grid axis 1 cuts them into splits, which start
// from the States that reduce.cl left for the splits before, and from the one `carried` over from
// earlier tiles.

// Each work-item takes this many consecutive cells at a time.
#define RUN 8

// Gives the merged states of the lanes before this one, and adds all of them to *total.
INLINE State states_before(State own, __local State* states, int lanes, State* total) {
  const int id = get_local_id(0), lane = id % lanes;
  states[id] = own;
  for (int distance = 1; distance < lanes; distance *= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane >= distance) own = merge(states[id - distance], own);
    barrier(CLK_LOCAL_MEM_FENCE);
    states[id] = own;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  const State before = lane == 0 ? *total : merge(*total, states[id - 1]);
  *total = merge(*total, states[id - lane + lanes - 1]);
  barrier(CLK_LOCAL_MEM_FENCE);
  return before;
}

__kernel void scan(__global RESULT* out, __global const State* parts, long rows, long lines,
                   long length, long split_length, long splits, int lanes,
                   __global const State* carried, __global int* warning_flags, PARAMETERS) {
  __local State states[THREADS];
  const int lane = get_local_id(0) % lanes;
  const long wanted = GROUP_ACROSS * (THREADS / lanes) + get_local_id(0) / lanes;
  const long line = min(wanted, lines - 1);
  const long split = GROUP_DOWN, end = min(length, (split + 1) * split_length);
  State earlier = empty_state(), total = carried ? carried[line] : empty_state();
  for (long part = lane; part < split; part += lanes) {
    earlier = merge(earlier, parts[line * splits + part]);
  }
  states_before(earlier, states, lanes, &total);

  int warnings = 0;
  for (long start = split * split_length; start < end; start += lanes * RUN) {
    const long position = start + lane * RUN, first = line * length + position;
    const int count = wanted == line ? clamp(end - position, 0L, (long)RUN) : 0;
    VALUE values[RUN];
    State state = empty_state();
    for (int e = 0; e < count; e++) {
      const long cell = first + e;
      values[e] = compute(load(cell, cell % rows, cell / rows, ARGUMENTS), &warnings);
      state = add_value(state, values[e], cell);
    }
    state = states_before(state, states, lanes, &total);
    for (int e = 0; e < count; e++) {
      state = add_value(state, values[e], first + e);
      out[first + e] = finish(state, false, &warnings);
    }
  }
  report(warnings, warning_flags);
}
