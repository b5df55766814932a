// The product of each pair of small matrices. A work-group takes `teams` members, and a work-item
// makes PATCH x PATCH cells at a time. An operand's members are `apart` cells apart. If there are
// LOCAL_CELLS, the operands go there first, in the order of memory and with an odd pitch.

#define PATCH 4
#define FOR_PATCH(i) UNROLL for (int i = 0; i < PATCH; i++)
#define THREADS get_local_size(0)

#if LOCAL_CELLS > 0
#define SPACE __local
#define LOADS 16  // kept in flight by each work-item

INLINE void stage(__local T* to, __global const T* from, uint rows, int cells) {
  const uint gap = 1 - rows % 2;
  for (int first = get_local_id(0); first < cells; first += LOADS * THREADS) {
    T values[LOADS];
    UNROLL for (int e = 0; e < LOADS; e++) values[e] =
        from[min(first + e * (int)THREADS, cells - 1)];
    UNROLL for (int e = 0; e < LOADS; e++) {
      const uint i = first + e * THREADS;
      if (i < cells) to[i + i / rows * gap] = values[e];
    }
  }
}
#else
#define SPACE __global
#endif

__kernel void batch_product(__global T* out, __global const T* a, long a_offset, long a_apart,
                            __global const T* b, long b_offset, long b_apart, long count, int teams,
                            int m, int n, int depth, int is_crossed) {
  const long first = GROUP_ACROSS * teams;
  const int members = min((long)teams, count - first);
  int a_pitch = is_crossed ? depth : m, b_pitch = depth;
  a += a_offset + first * a_apart, b += b_offset + first * b_apart;
#if LOCAL_CELLS > 0
  __local T all[LOCAL_CELLS];
  const int a_cols = is_crossed ? m : depth, a_members = a_apart ? members : 1;
  __local T *left = all, *right = all + a_members * a_cols * (a_pitch | 1);
  stage(left, a, a_pitch, a_members * m * depth);
  stage(right, b, b_pitch, (b_apart ? members : 1) * depth * n);
  a_pitch |= 1, b_pitch |= 1;
  a_apart = a_apart ? a_cols * a_pitch : 0, b_apart = b_apart ? n * b_pitch : 0;
  barrier(CLK_LOCAL_MEM_FENCE);
#else
  __global const T *left = a, *right = b;
#endif
  const int a_step = is_crossed ? 1 : a_pitch;
  const int down = (m + PATCH - 1) / PATCH, across = (n + PATCH - 1) / PATCH;
  FOR_SHARE (patch, 0, members * down * across) {
    const int row = patch % down, col = patch / down % across, member = patch / down / across;
    SPACE const T *rows[PATCH], *cols[PATCH];
    FOR_PATCH (i) {
      rows[i] = left + member * a_apart + min(row + i * down, m - 1) * (is_crossed ? a_pitch : 1);
      cols[i] = right + member * b_apart + min(col + i * across, n - 1) * b_pitch;
    }
    T sums[PATCH][PATCH] = {{0}};
#pragma unroll 4
    for (int k = 0; k < depth; k++) {
      FOR_PATCH (j)
        FOR_PATCH (i) sums[j][i] = fma(rows[i][k * a_step], cols[j][k], sums[j][i]);
    }
    // Hardware need not keep NA's payload through arithmetic.
    uint has_na = 0;
    bool has_nan = false;
    FOR_PATCH (j)
      FOR_PATCH (i) has_nan |= isnan(sums[j][i]);
    ROLLED for (int k = 0; k < depth && has_nan; k++) {
      FOR_PATCH (i)
        has_na |= IS_NA(T, rows[i][k * a_step]) << i | IS_NA(T, cols[i][k]) << (PATCH + i);
    }
    __global T* own = out + (first + member) * m * n;
    FOR_PATCH (j)
      FOR_PATCH (i) {
        if (row + i * down >= m || col + j * across >= n) continue;
        own[(col + j * across) * m + row + i * down] =
            has_na & (1 << i | 1 << (PATCH + j)) ? NA(T) : sums[j][i];
      }
  }
}
