// The product of each pair of small matrices. A work-group takes `teams` members, and a work-item
// makes PATCH x PATCH cells at a time. An operand that does not vary has one member. If there are
// LOCAL_CELLS, the operands go there first, in the order of memory and with an odd pitch.
//
// If it is built with THREADS, each of the last arguments is fixed by its name in capitals.

#define PATCH 4
#define FOR_PATCH(i) UNROLL for (int i = 0; i < PATCH; i++)

#ifdef THREADS
#define FIXED_GROUP __attribute__((reqd_work_group_size(THREADS, 1, 1)))
#define FIXED_OR(value, argument) value
#else
#define THREADS (int)get_local_size(0)
#define FIXED_GROUP
#define FIXED_OR(value, argument) argument
#endif

#if LOCAL_CELLS > 0
#define SPACE __local
#define LOADS 16  // of each operand, kept in flight by each work-item

// Times this, a cell's number gives in its high word the count of gaps before it.
INLINE uint gaps_per_cell(uint rows) { return rows % 2 ? 0 : UINT_MAX / rows + 1; }

INLINE void stage(__local T* left, __global const T* a, int a_rows, int a_cells, __local T* right,
                  __global const T* b, int b_rows, int b_cells) {
  const uint a_gaps = gaps_per_cell(a_rows), b_gaps = gaps_per_cell(b_rows);
  for (int first = get_local_id(0); first < max(a_cells, b_cells); first += LOADS * THREADS) {
    T x[LOADS], y[LOADS];
    UNROLL for (int e = 0; e < LOADS; e++) {
      const int i = first + e * THREADS;
      if (i < a_cells) x[e] = a[i];
      if (i < b_cells) y[e] = b[i];
    }
    UNROLL for (int e = 0; e < LOADS; e++) {
      const int i = first + e * THREADS;
      if (i < a_cells) left[i + mul_hi((uint)i, a_gaps)] = x[e];
      if (i < b_cells) right[i + mul_hi((uint)i, b_gaps)] = y[e];
    }
  }
}
#else
#define SPACE __global
#endif

INLINE bool has_na(SPACE const T* line, int step, int count) {
  bool found = false;
  ROLLED for (int k = 0; k < count; k++) found |= IS_NA(T, line[k * step]);
  return found;
}

__kernel FIXED_GROUP void batch_product(__global T* out, __global const T* restrict a,
                                        long a_offset, __global const T* restrict b, long b_offset,
                                        long count, int teams, int m, int n, int depth,
                                        int is_crossed, int a_varies, int b_varies) {
  teams = FIXED_OR(TEAMS, teams), is_crossed = FIXED_OR(IS_CROSSED, is_crossed);
  m = FIXED_OR(M, m), n = FIXED_OR(N, n), depth = FIXED_OR(DEPTH, depth);
  a_varies = FIXED_OR(A_VARIES, a_varies), b_varies = FIXED_OR(B_VARIES, b_varies);
  const long first = GROUP_ACROSS * teams;
  const int members = teams == 1 ? 1 : min((long)teams, count - first);
  const int a_cols = is_crossed ? m : depth;
  int a_pitch = is_crossed ? depth : m, b_pitch = depth;
  a += a_offset + first * (a_varies * m * depth), b += b_offset + first * (b_varies * depth * n);
#if LOCAL_CELLS > 0
  __local T all[LOCAL_CELLS];
  const int a_members = a_varies ? members : 1, b_members = b_varies ? members : 1;
  __local T *left = all, *right = all + a_members * a_cols * (a_pitch | 1);
  stage(left, a, a_pitch, a_members * m * depth, right, b, b_pitch, b_members * depth * n);
  a_pitch |= 1, b_pitch |= 1;
  barrier(CLK_LOCAL_MEM_FENCE);
#else
  __global const T *left = a, *right = b;
#endif
  const int row_step = is_crossed ? a_pitch : 1, a_step = is_crossed ? 1 : a_pitch;
  const int down = (m + PATCH - 1) / PATCH, across = (n + PATCH - 1) / PATCH;
  for (uint patch = get_local_id(0); patch < members * down * across; patch += THREADS) {
    const int row = patch % down, col = patch / down % across, member = patch / down / across;
    SPACE const T* own_left = left + a_varies * member * a_cols * a_pitch;
    SPACE const T* own_right = right + b_varies * member * n * b_pitch;
    SPACE const T *rows[PATCH], *cols[PATCH];
    FOR_PATCH (i) {
      rows[i] = own_left + min(row + i * down, m - 1) * row_step;
      cols[i] = own_right + min(col + i * across, n - 1) * b_pitch;
    }
    T sums[PATCH][PATCH] = {{0}};
#pragma unroll 4
    for (int k = 0; k < depth; k++) {
      FOR_PATCH (j)
        FOR_PATCH (i) sums[j][i] = fma(rows[i][k * a_step], cols[j][k], sums[j][i]);
    }
    __global T* own = out + (first + member) * m * n;
    bool has_nan = false;
    FOR_PATCH (j)
      FOR_PATCH (i) {
        has_nan |= isnan(sums[j][i]);
        if (row + i * down >= m || col + j * across >= n) continue;
        own[(col + j * across) * m + row + i * down] = sums[j][i];
      }
    if (!has_nan) continue;
    // Hardware need not keep NA's payload. Mending it after the stores spares many registers.
    ROLLED for (int j = col; j < n; j += across) {
      const bool is_na = has_na(own_right + j * b_pitch, 1, depth);
      ROLLED for (int i = row; i < m; i += down) {
        if (is_na || has_na(own_left + i * row_step, a_step, depth)) own[j * m + i] = NA(T);
      }
    }
  }
}
