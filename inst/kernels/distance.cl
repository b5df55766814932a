// The distances between the rows of x and those of y, from their differences, so that data far from
// the origin loses nothing. Each work-item makes a PATCH x PATCH square of them.
//
// As in base R, a coordinate whose difference is missing is left out, and the sum scaled up for it.

// ROOT_OF_POWERS marks the metrics whose sum may leave the type's range though the distance does
// not.
#if defined(METRIC_maximum)
#define ADD(sum, gap) max(sum, gap)
#define MERGE max
#define HIDES_NAN true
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
#define HIDES_NAN false
#endif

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

// Tells whether a sum is NaN. Only if it `skips` does it look for missing values, and count others.
INLINE bool add_gaps(T sums[PATCH][PATCH], int counts[PATCH][PATCH], MATRIX(x), MATRIX(y), long row,
                     long col, long m, long n, long depth, int lanes, T power, bool skips) {
  __global const T *xs[PATCH], *ys[PATCH];
  FOR_PATCH (j) {
    xs[j] = &AT(x, min(row + j * lanes, m - 1), 0);
    ys[j] = &AT(y, min(col + j, n - 1), 0);
    FOR_PATCH (i) sums[j][i] = 0, counts[j][i] = skips ? 0 : depth;
  }
#ifdef IN_STRETCHES
  T earlier[PATCH][PATCH] = {{0}};
#endif
#pragma unroll 4
  for (long k = 0; k < depth; k++) {
    T own[PATCH];
    FOR_PATCH (i) own[i] = *xs[i], xs[i] += x_col_stride;
    FOR_PATCH (j) {
      const T other = *ys[j];
      ys[j] += y_col_stride;
      FOR_PATCH (i) {
        const T gap = fabs(own[i] - other);
        if (!skips || !isnan(gap)) sums[j][i] = ADD(sums[j][i], gap), counts[j][i] += skips;
      }
    }
#ifdef IN_STRETCHES
    if (k % STRETCH != STRETCH - 1 && k != depth - 1) continue;
    FOR_PATCH (j)
      FOR_PATCH (i) {
        earlier[j][i] = MERGE(earlier[j][i], sums[j][i]);
        sums[j][i] = k == depth - 1 ? earlier[j][i] : 0;
      }
#endif
  }
  bool has_nan = false;
  FOR_PATCH (j)
    FOR_PATCH (i) has_nan |= isnan(sums[j][i]);
  return has_nan;
}

__kernel void distances(__global T* out, MATRIX(x), MATRIX(y), long m, long n, long depth,
                        int lanes, T power) {
  // A work-group is `lanes` work-items down by the rest across, which share what they read.
  const int width = THREADS / lanes * PATCH;
  const long across = (n + width - 1) / width;
  const long row = GROUP_ACROSS / across * lanes * PATCH + get_local_id(0) % lanes;
  const long col = GROUP_ACROSS % across * width + get_local_id(0) / lanes * PATCH;
  if (row >= m || col >= n) return;
  T sums[PATCH][PATCH];
  int counts[PATCH][PATCH];
#define ADD_GAPS(skips)                                                                      \
  add_gaps(sums, counts, x, x_offset, x_row_stride, x_col_stride, y, y_offset, y_row_stride, \
           y_col_stride, row, col, m, n, depth, lanes, power, skips)
  if (HIDES_NAN || ADD_GAPS(false)) ADD_GAPS(true);
  uint out_of_range = 0;
  FOR_PATCH (j)
    FOR_PATCH (i) {
      if (row + i * lanes >= m || col + j >= n) continue;
      T share = 1, distance = CONCLUDE(sums[j][i], 1);
      if (counts[j][i] < depth)
        share = (T)counts[j][i] / depth, distance = CONCLUDE(sums[j][i], share);
      if (counts[j][i] == 0) distance = NA(T);
#ifdef ROOT_OF_POWERS
      // Until it is done again, such a cell holds its share.
      const bool is_tiny = sums[j][i] * JOIN(EPSILON_, T) < JOIN(LEAST_, T);
      if (counts[j][i] > 0 && (is_tiny || isinf(distance))) {
        out_of_range |= 1 << (i + j * PATCH);
        distance = share;
      }
#endif
      out[row + i * lanes + (col + j) * m] = distance;
    }
  for (int cell = 0; out_of_range != 0; cell++, out_of_range /= 2) {
    if (out_of_range % 2 == 0) continue;
    const long i = row + cell % PATCH * lanes, j = col + cell / PATCH;
    out[i + j * m] = in_units_of_largest(&AT(x, i, 0), x_col_stride, &AT(y, j, 0), y_col_stride,
                                         depth, power, out[i + j * m]);
  }
}
