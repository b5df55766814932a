// Parts of a b', for dense floats with `depth` columns. The rows of `a` come in groups of 32.

#define GROUP 32
#define RUN 8  // the rows of each matrix that a work-item multiplies at once

#define LOAD_RUN(to, x, rows, first, k)                                                   \
  UNROLL for (int h = 0; h < 2; h++) {                                                    \
    to[h] = k < depth ? ((__global const float4*)(x + (k) * (rows) + (first)))[h] : 0.0f; \
  }

// The least product of each group with each row of `b`. A work-item takes one group, a run at a
// time, so it shares its minima with no other. The rows of `b` are filled up to whole runs.
__kernel __attribute__((reqd_work_group_size(THREADS, 1, 1))) void least_products(
    __global float* least, __global const float* a, __global const float* b, long a_rows,
    long b_rows, long count, int depth) {
  __local float4 a_tile[SPAN][2][SPAN], b_tile[SPAN][2][SPAN];
  const int x = get_local_id(0) % SPAN, y = get_local_id(0) / SPAN;
  const long groups = a_rows / GROUP, zones_across = (b_rows + RUN * SPAN - 1) / (RUN * SPAN);
  const long group = GROUP_ACROSS / zones_across * SPAN + x;
  const long first_of_b = GROUP_ACROSS % zones_across * SPAN * RUN;
  const long a_row = min(group, groups - 1) * GROUP,
             b_row = min(first_of_b + x * RUN, b_rows - RUN);

  float minima[RUN];
  UNROLL for (int j = 0; j < RUN; j++) minima[j] = INFINITY;
  float4 a_next[2], b_next[2];
  LOAD_RUN(a_next, a, a_rows, a_row, y);
  LOAD_RUN(b_next, b, b_rows, b_row, y);
  ROLLED for (int run = 0; run < GROUP; run += RUN) {
    float8 sums[RUN];
    UNROLL for (int j = 0; j < RUN; j++) sums[j] = 0;
    ROLLED for (int step = 0; step < depth; step += SPAN) {
      barrier(CLK_LOCAL_MEM_FENCE);
      UNROLL for (int h = 0; h < 2; h++) a_tile[y][h][x] = a_next[h], b_tile[y][h][x] = b_next[h];
      barrier(CLK_LOCAL_MEM_FENCE);
      const bool is_last = step + SPAN >= depth;
      const int next_k = is_last ? y : step + SPAN + y;
      LOAD_RUN(a_next, a, a_rows, a_row + (is_last ? (run + RUN) % GROUP : run), next_k);
      LOAD_RUN(b_next, b, b_rows, b_row, next_k);
#pragma unroll 4
      for (int k = 0; k < min(SPAN, depth - step); k++) {
        const float8 left = (float8)(a_tile[k][0][x], a_tile[k][1][x]);
        const float4 low = b_tile[k][0][y], high = b_tile[k][1][y];
        const float right[RUN] = {low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w};
        UNROLL for (int j = 0; j < RUN; j++) sums[j] += left * right[j];
      }
    }
    UNROLL for (int j = 0; j < RUN; j++) {
      const float4 four = fmin(sums[j].lo, sums[j].hi);
      minima[j] = fmin(minima[j], fmin(fmin(four.x, four.y), fmin(four.z, four.w)));
    }
  }
  UNROLL for (int j = 0; j < RUN; j++) {
    const long col = first_of_b + y * RUN + j;
    if (group < groups && col < count) least[group + col * groups] = minima[j];
  }
}

// The products of each row of `b` with the rows of `a` that its column of `rows` lists, from 1.
__kernel void listed_products(__global float* products, __global const float* a,
                              __global const float* b, __global const int* rows, long a_rows,
                              long b_rows, long height, long count, int depth) {
  const long cell = get_global_id(0);
  if (cell >= count) return;
  a += rows[cell] - 1;
  b += cell / height;
  float sum = 0;
  for (int k = 0; k < depth; k++) sum += a[k * a_rows] * b[k * b_rows];
  products[cell] = sum;
}
