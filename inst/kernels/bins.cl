// Adds up the rows of x that have the same bin, from 1 to `count`. A work-group takes a stretch of
// one column. Each work-item has sums of its own, so there are no atomics, and results repeat.
// The sums have the type SUM, which may be wider than T.

#define LOADS 16  // kept in flight by each work-item

__kernel void sum_bins(__global SUM* parts, MATRIX(x), __global const int* bins, long bins_offset,
                       long bins_stride, long rows, long cols, long run, int count) {
  __local SUM sums[LOCAL_CELLS];
  const int lane = get_local_id(0), lanes = get_local_size(0);
  const long col = get_group_id(0) % cols, first = get_group_id(0) / cols * lanes * run;
  const int length = min(rows - first, lanes * run);
  __global const T* column = &AT(x, first, col);
  bins += bins_offset + first * bins_stride;
  ROLLED for (int bin = 0; bin < count; bin++) sums[bin * lanes + lane] = 0;
  // Each turn asks for the next values before it adds the last.
  T values[LOADS] = {0};
  uint own[LOADS] = {0};
  ROLLED for (int row = lane; row < length + LOADS * lanes; row += LOADS * lanes) {
    T next_values[LOADS];
    uint next_own[LOADS];
    UNROLL for (int e = 0, i = row; e < LOADS; e++, i += lanes) {
      next_values[e] = i < length ? column[i * x_row_stride] : 0;
      next_own[e] = i < length ? bins[i * bins_stride] : 0;
    }
    UNROLL for (int e = 0; e < LOADS; e++) {
      if (own[e] - 1 < count) sums[(own[e] - 1) * lanes + lane] += values[e];
    }
    UNROLL for (int e = 0; e < LOADS; e++) values[e] = next_values[e], own[e] = next_own[e];
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  ROLLED for (int bin = lane; bin < count; bin += lanes) {
    SUM total = 0;
    // Neighbours start at different places, and so in different banks.
#pragma unroll 8
    for (int e = 0; e < lanes; e++) total += sums[bin * lanes + ((lane + e) & (lanes - 1))];
    parts[get_group_id(0) * count + bin] = total;
  }
}
