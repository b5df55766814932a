// The distances between the rows of x and those of y, from their differences, so that data far from
// the origin loses nothing. Work-items form a square of side SPAN, and each makes PATCH x PATCH
// distances. Coordinates pass through local memory, SPAN at a time.
//
// As in base R, a coordinate whose difference is missing is left out, and the sum scaled up for it.

// ROOT_OF_POWERS marks the metrics whose sum may leave the type's range though the distance does
// not.
#if defined(METRIC_maximum)
#define ADD(sum, gap) max(sum, gap)
#define MERGE max
#define CONCLUDE(sum, share) (sum)
#elif defined(METRIC_manhattan)
#define ADD(sum, gap) ((sum) + (gap))
#define CONCLUDE(sum, share) ((sum) / (share))
#elif defined(METRIC_minkowski)
#define ROOT_OF_POWERS
#define ADD(sum, gap) ((sum) + pow(gap, power))
#define CONCLUDE(sum, share) pow((sum) / (share), 1 / power)
#elif defined(METRIC_sqEuclidean)
#define ADD(sum, gap) fma(gap, gap, sum)
#define CONCLUDE(sum, share) ((sum) / (share))
#else
#define ROOT_OF_POWERS
#define ADD(sum, gap) fma(gap, gap, sum)
#define CONCLUDE(sum, share) sqrt((sum) / (share))
#endif

#ifndef MERGE
#define MERGE(a, b) ((a) + (b))
#endif

#define PATCH 4
#define SIDE (PATCH * SPAN)
#define FOR_PATCH(i) UNROLL for (int i = 0; i < PATCH; i++)

// With IN_STRETCHES, a long sum is made of short ones, so that its small terms are not lost.
#define STRETCH 1024

// One distance again, in units of its largest gap.
static T in_units_of_largest(__global const T* x, long x_stride, __global const T* y, long y_stride,
                             long depth, T power, T share) {
  T largest = 0, sum = 0;
  for (long k = 0; k < depth; k++) largest = fmax(largest, fabs(x[k * x_stride] - y[k * y_stride]));
  if (largest == 0 || isinf(largest)) return largest;
  for (long k = 0; k < depth; k++) {
    const T gap = fabs(x[k * x_stride] - y[k * y_stride]) / largest;
    if (!isnan(gap)) sum = ADD(sum, gap);
  }
  return largest * CONCLUDE(sum, share);
}

// Only if it `skips` does it look for missing gaps, which it takes off the counts.
INLINE void add_gaps(T sums[PATCH][PATCH], int counts[PATCH][PATCH], __local const T* xs,
                     __local const T* ys, T power, bool skips) {
  FOR_PATCH (j)
    FOR_PATCH (i) {
      const T gap = fabs(xs[i * SPAN] - ys[j]);
      if (skips && isnan(gap)) {
        counts[j][i]--;
      } else {
        sums[j][i] = ADD(sums[j][i], gap);
      }
    }
}

// Gives a bit for each cell that must be done again.
INLINE uint store(__global T* out, long lead, long rows, long cols, T sums[PATCH][PATCH],
                  int counts[PATCH][PATCH], long depth, T power, bool skips) {
  uint out_of_range = 0;
  FOR_PATCH (j)
    FOR_PATCH (i) {
      if (i * SPAN >= rows || j >= cols) continue;
      const T share = skips ? (T)counts[j][i] / depth : 1;
      T distance = counts[j][i] == 0 ? NA(T) : CONCLUDE(sums[j][i], share);
#ifdef ROOT_OF_POWERS
      // Until it is done again, such a cell holds its share.
      const bool is_tiny = sums[j][i] * JOIN(EPSILON_, T) < JOIN(LEAST_, T);
      if (counts[j][i] > 0 && (is_tiny || isinf(distance))) {
        out_of_range |= 1 << (i + j * PATCH);
        distance = share;
      }
#endif
      out[i * SPAN + j * lead] = distance;
    }
  return out_of_range;
}

__kernel void distances(__global T* out, MATRIX(x), MATRIX(y), long m, long n, long depth,
                        T power) {
  __local T xs[SPAN][SIDE], ys[SPAN][SIDE];
  __local int has_non_finite;
  const int down = get_local_id(0) % SPAN, across = get_local_id(0) / SPAN;
  // Neighbouring work-groups share their rows of x.
  const long squares_across = (n + SIDE - 1) / SIDE;
  const long row = GROUP_ACROSS / squares_across * SIDE + down;
  const long left = GROUP_ACROSS % squares_across * SIDE, col = left + across * PATCH;
#define COORDINATE(z, i, count, k) ((k) < depth ? AT(z, min(i, (count)-1), k) : 0)
  T sums[PATCH][PATCH] = {{0}}, next_x[PATCH], next_y[PATCH];
  int counts[PATCH][PATCH];
  FOR_PATCH (j) {
    FOR_PATCH (i) counts[j][i] = depth;
    next_x[j] = COORDINATE(x, row + j * SPAN, m, across);
    next_y[j] = COORDINATE(y, left + down + j * SPAN, n, across);
  }
#ifdef IN_STRETCHES
  T earlier[PATCH][PATCH] = {{0}};
#endif
  bool skips = false;
  if (get_local_id(0) == 0) has_non_finite = 0;
  for (long first = 0; first < depth; first += SPAN) {
    barrier(CLK_LOCAL_MEM_FENCE);
    bool are_finite = true;
    FOR_PATCH (j) {
      xs[across][down + j * SPAN] = next_x[j];
      ys[across][down + j * SPAN] = next_y[j];
      are_finite &= isfinite(next_x[j]) & isfinite(next_y[j]);
      next_x[j] = COORDINATE(x, row + j * SPAN, m, first + SPAN + across);
      next_y[j] = COORDINATE(y, left + down + j * SPAN, n, first + SPAN + across);
    }
    if (!are_finite) atomic_or(&has_non_finite, 1);
    barrier(CLK_LOCAL_MEM_FENCE);
    const int count = col < n ? min((long)SPAN, depth - first) : 0;
    skips = has_non_finite;
    const int plain = skips ? 0 : count;
#pragma unroll 2
    for (int k = 0; k < plain; k++) {
      add_gaps(sums, counts, xs[k] + down, ys[k] + across * PATCH, power, false);
    }
    ROLLED for (int k = plain; k < count; k++) {
      add_gaps(sums, counts, xs[k] + down, ys[k] + across * PATCH, power, true);
    }
#ifdef IN_STRETCHES
    const bool is_last = first + SPAN >= depth;
    FOR_PATCH (j)
      FOR_PATCH (i) {
        if ((first + SPAN) % STRETCH != 0 && !is_last) continue;
        earlier[j][i] = MERGE(earlier[j][i], sums[j][i]);
        sums[j][i] = is_last ? earlier[j][i] : 0;
      }
#endif
  }
  __global T* own = out + row + col * m;
  uint out_of_range = skips ? store(own, m, m - row, n - col, sums, counts, depth, power, true)
                            : store(own, m, m - row, n - col, sums, counts, depth, power, false);
  for (int cell = 0; out_of_range != 0; cell++, out_of_range /= 2) {
    if (out_of_range % 2 == 0) continue;
    const long i = row + cell % PATCH * SPAN, j = col + cell / PATCH;
    out[i + j * m] = in_units_of_largest(&AT(x, i, 0), x_col_stride, &AT(y, j, 0), y_col_stride,
                                         depth, power, out[i + j * m]);
  }
}
