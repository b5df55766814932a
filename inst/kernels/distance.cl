// The distances between the rows of x and those of y, from their differences, so that data far from
// the origin loses nothing. Each work-item makes a PATCH x PATCH square of them.
//
// As in base R, a coordinate whose difference is missing is left out, and the sum scaled up for it.

#if defined(METRIC_maximum)
#define ADD(sum, gap) max(sum, gap)
#define CONCLUDE(sum, share) (sum)
#elif defined(METRIC_manhattan)
#define ADD(sum, gap) ((sum) + (gap))
#define CONCLUDE(sum, share) ((sum) / (share))
#elif defined(METRIC_minkowski)
#define ADD(sum, gap) ((sum) + pow(gap, power))
#define CONCLUDE(sum, share) pow((sum) / (share), 1 / power)
#elif defined(METRIC_sqEuclidean)
#define ADD(sum, gap) fma(gap, gap, sum)
#define CONCLUDE(sum, share) ((sum) / (share))
#else
#define ADD(sum, gap) fma(gap, gap, sum)
#define CONCLUDE(sum, share) sqrt((sum) / (share))
#endif

#define FOR_PATCH(i) UNROLL for (int i = 0; i < PATCH; i++)

__kernel void distances(__global T* out, MATRIX(x), MATRIX(y), long m, long n, long depth,
                        T power) {
  const long down = (m + THREADS * PATCH - 1) / (THREADS * PATCH);
  const long row = GROUP_ACROSS % down * THREADS * PATCH + get_local_id(0);
  const long col = GROUP_ACROSS / down * PATCH;
  if (row >= m) return;
  T sums[PATCH][PATCH] = {{0}};
  int counts[PATCH][PATCH] = {{0}};
  for (long k = 0; k < depth; k++) {
    T own[PATCH];
    FOR_PATCH (i) own[i] = AT(x, min(row + i * THREADS, m - 1), k);
    FOR_PATCH (j) {
      const T other = AT(y, min(col + j, n - 1), k);
      FOR_PATCH (i) {
        const T gap = fabs(own[i] - other);
        if (!isnan(gap)) sums[j][i] = ADD(sums[j][i], gap), counts[j][i]++;
      }
    }
  }
  FOR_PATCH (j)
    FOR_PATCH (i) {
      if (row + i * THREADS >= m || col + j >= n) continue;
      out[row + i * THREADS + (col + j) * m] =
          counts[j][i] == 0 ? NA(T) : CONCLUDE(sums[j][i], (T)counts[j][i] / depth);
    }
}
