// Adds up the rows of x that have the same bin, from 1 to `count`. A work-group takes a stretch of
// one column. Each work-item has sums of its own, so there are no atomics, and results repeat.

#define LOADS 16  // kept in flight by each work-item

__kernel void sum_bins(__global T* parts, MATRIX(x), __global const int* bins, long bins_offset,
                       long bins_stride, long rows, long cols, long run, int count) {
  __local T sums[LOCAL_CELLS];
  const int lane = get_local_id(0), lanes = get_local_size(0);
  const long col = get_group_id(0) % cols, first = get_group_id(0) / cols * lanes * run;
  const long end = min(rows, first + lanes * run);
  ROLLED for (int bin = 0; bin < count; bin++) sums[bin * lanes + lane] = 0;
  ROLLED for (long row = first + lane; row < end; row += LOADS * lanes) {
    T values[LOADS];
    uint own[LOADS];
    UNROLL for (int e = 0; e < LOADS; e++) {
      const long i = min(row + e * lanes, end - 1);
      values[e] = AT(x, i, col);
      own[e] = (uint)bins[bins_offset + i * bins_stride] - 1;
    }
    UNROLL for (int e = 0; e < LOADS; e++) {
      if (row + e * lanes < end && own[e] < count) sums[own[e] * lanes + lane] += values[e];
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  ROLLED for (int bin = lane; bin < count; bin += lanes) {
    T total = 0;
    // Neighbours start at different places, and so in different banks.
    for (int e = 0; e < lanes; e++) total += sums[bin * lanes + ((lane + e) & (lanes - 1))];
    parts[get_group_id(0) * count + bin] = total;
  }
}
