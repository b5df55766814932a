// Adds up the `splits` columns of `parts`, and writes both the sums and a generated expression of
// them, which has `rows` rows. Each cell has `lanes` work-items, and the order of adding is fixed.

#define T SUM

__kernel void split_sums(__global const T* parts, long cells, long splits, int lanes, long rows,
                         __global T* sums, __global VALUE* out, __global int* warning_flags,
                         PARAMETERS) {
  __local T totals[THREADS];
  const int id = get_local_id(0), width = THREADS / lanes, lane = id / width;
  const long cell = GROUP_ACROSS * width + id % width;
  T total = 0;
  bool is_na = false;
  for (long split = cell < cells ? lane : splits; split < splits; split += lanes) {
    const T part = parts[split * cells + cell];
    total += part;
    is_na |= IS_NA(T, part);
  }
  totals[id] = is_na ? NA(T) : total;
  ROLLED for (int gap = lanes / 2; gap > 0; gap /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane < gap) totals[id] = KEEPING_NA(totals[id], +, totals[id + gap * width]);
  }
  if (lane > 0 || cell >= cells) return;
  Inputs in = load(cell, cell % rows, cell / rows, ARGUMENTS);
  sums[cell] = in.supplied = totals[id];
  int warnings = 0;
  out[cell] = compute(in, &warnings);
  report(warnings, warning_flags);
}
