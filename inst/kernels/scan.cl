// The running reduction of a generated expression, on reducer_steps.cl. Each work-group takes one
// split, and starts from the States that reduce.cl left for the splits before it, and from
// the one `carried` over from earlier tiles.

// Each work-item takes this many consecutive cells at a time.
#define RUN 8

// Gives the merged states of the work-items before this one, and adds all of them to *total.
INLINE State states_before(State own, __local State* states, State* total) {
  const int id = get_local_id(0);
  states[id] = own;
  for (int distance = 1; distance < THREADS; distance *= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (id >= distance) own = merge(states[id - distance], own);
    barrier(CLK_LOCAL_MEM_FENCE);
    states[id] = own;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  const State before = id == 0 ? *total : merge(*total, states[id - 1]);
  *total = merge(*total, states[THREADS - 1]);
  barrier(CLK_LOCAL_MEM_FENCE);
  return before;
}

__kernel void scan(__global RESULT* out, __global const State* parts, long rows, long length,
                   long split_length, __global const State* carried, __global int* warning_flags,
                   PARAMETERS) {
  __local State states[THREADS];
  const int id = get_local_id(0);
  const long split = GROUP_ACROSS, end = min(length, (split + 1) * split_length);
  State earlier = empty_state(), total = carried ? *carried : empty_state();
  for (long part = id; part < split; part += THREADS) earlier = merge(earlier, parts[part]);
  states_before(earlier, states, &total);

  int warnings = 0;
  for (long start = split * split_length; start < end; start += THREADS * RUN) {
    const long first = start + id * RUN;
    const int count = clamp(end - first, 0L, (long)RUN);
    VALUE values[RUN];
    State state = empty_state();
    for (int e = 0; e < count; e++) {
      const long cell = first + e;
      values[e] = compute(load(cell, cell % rows, cell / rows, ARGUMENTS), &warnings);
      state = add_value(state, values[e], cell);
    }
    state = states_before(state, states, &total);
    for (int e = 0; e < count; e++) {
      state = add_value(state, values[e], first + e);
      out[first + e] = finish(state, false, &warnings);
    }
  }
  report(warnings, warning_flags);
}
