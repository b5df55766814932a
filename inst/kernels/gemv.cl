// y = A * x, for an m x k matrix of T in either orientation. A dot product is the case m = 1.
//
// A work-group is a rectangle of `k_lanes` work-items along k by the rest along A's rows, laid so
// that neighbours read neighbouring memory. Grid axis 1 numbers the splits of k, each with a y of
// its own.

#define LOADS 8  // kept in flight by each work-item

INLINE T strided_dot(__global const T* a, long a_stride, __global const T* x, long x_stride,
                     long count) {
  T sum = 0;
  long i = 0;
  ROLLED for (; i + LOADS <= count; i += LOADS) {
    T a_values[LOADS], batch = 0;
    UNROLL for (int e = 0; e < LOADS; e++) a_values[e] = a[(i + e) * a_stride];
    UNROLL for (int e = 0; e < LOADS; e++) batch += a_values[e] * x[(i + e) * x_stride];
    sum += batch;
  }
  ROLLED for (; i < count; i++) sum += a[i * a_stride] * x[i * x_stride];
  if (!isnan(sum)) return sum;
  ROLLED for (i = 0; i < count;
              i++) if (IS_NA(T, a[i * a_stride]) || IS_NA(T, x[i * x_stride])) return NA(T);
  return sum;
}

__kernel void gemv(__global const T* a, long a_offset, long row_stride, long k_stride,
                   __global const T* x, long x_offset, long x_stride, __global T* y, long y_offset,
                   long m, long k, long split_depth, int k_lanes) {
  __local T sums[THREADS];
  const int id = get_local_id(0), row_lanes = THREADS / k_lanes;
  const bool along_k = k_stride == 1;
  const int k_lane = along_k ? id % k_lanes : id / row_lanes;
  const long row = get_group_id(0) * row_lanes + (along_k ? id / k_lanes : id % row_lanes);
  const long split = get_group_id(1), first = split * split_depth + k_lane;
  const long left = row < m ? min(k, (split + 1) * split_depth) - first : 0;

  sums[id] = strided_dot(a + a_offset + row * row_stride + first * k_stride, k_lanes * k_stride,
                         x + x_offset + first * x_stride, k_lanes * x_stride,
                         (left + k_lanes - 1) / k_lanes);
  for (int gap = k_lanes / 2; gap > 0; gap /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    const int other = id + gap * (along_k ? 1 : row_lanes);
    if (k_lane < gap) sums[id] = KEEPING_NA(sums[id], +, sums[other]);
  }
  if (k_lane == 0 && row < m) y[y_offset + split * m + row] = sums[id];
}
