// One column of the reduction of a symmetric matrix to a tridiagonal one, as LAPACK's dlatrd.
//
// The trailing matrix is A - P Q', where the panel P has the columns v0, w0, v1, w1, ... and Q has
// w0, v0, w1, v1, ... P lies in `a`, right after the n columns of A. So with the reflector v of
// column k - 1, one product gives z = [A P]' v. `filled` columns of P and Q are complete.

// Corrects both z and column k of A for the panel, into the two columns of `scratch`.
__kernel void correct_for_panel(__global const T* a, __global const T* q, long n, long k,
                                int filled, __global const T* z, __global T* scratch) {
  const long i = k + get_global_id(0);
  if (i >= n) return;
  T product = z[i], column = a[i + k * n];
#pragma unroll 16
  for (int c = 0; c < filled; c++) {
    const T entry = q[i + c * n];
    product -= entry * z[n + c];
    column -= entry * a[k + (n + c) * n];
  }
  scratch[i] = product;
  scratch[n + i] = column;
}

#define TEAMS (THREADS < 32 ? THREADS : 32)

// The sum over the work-group, in a fixed order.
INLINE T group_sum(T own, __local T* all, __local T* teams) {
  const int id = get_local_id(0);
  all[id] = own;
  SYNC;
  if (id < TEAMS) {
    UNROLL for (int other = TEAMS; other < THREADS; other += TEAMS) own += all[id + other];
    teams[id] = own;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  T total = 0;
  UNROLL for (int team = 0; team < TEAMS; team++) total += teams[team];
  return total;
}

// One work-group makes the w that goes with v, which lies in column k - 1 of A, and adds the pair
// to the panel. It then finishes column k, and leaves its reflector there. `bands` gets the
// diagonal and, after it, the one below.
__kernel void next_reflector(__global T* a, __global T* q, long n, int k, int filled,
                             __global T* scratch, __global T* bands) {
  __local T all[THREADS], teams[TEAMS];
  __global T *column = a + k * n, *p = a + n * n;
  __global const T *v = a + max(k - 1, 0) * n, *y = scratch;
  T dot = 0, squares = 0;
  FOR_SHARE (i, k, k == 0 ? 0 : n) dot += y[i] * v[i];
  // Not in the branch: Intel's CPU runtime runs the loads of one that has a barrier, taken or not.
  dot = group_sum(dot, all, teams);
  if (k == 0) {
    FOR_SHARE (i, 2, n) squares += column[i] * column[i];
  } else {
    const T tau = v[k] == 0 ? 0 : 1 / v[k], shift = dot * tau / 2;
    const T v_top = v[k], w_top = tau * (y[k] - shift * v_top);
    FOR_SHARE (i, k, n) {
      const T own = v[i], w = tau * (y[i] - shift * own);
      const T value = scratch[n + i] - own * w_top - w * v_top;
      p[i + filled * n] = q[i + (filled + 1) * n] = own;
      q[i + filled * n] = p[i + (filled + 1) * n] = w;
      column[i] = value;
      if (i > k + 1) squares += value * value;
    }
  }
  squares = group_sum(squares, all, teams);
  const T top = k + 1 < n ? column[k + 1] : 0, norm = signed_norm(top, squares);
  const T inverse = norm == 0 ? 0 : 1 / norm;
  SYNC;
  FOR_SHARE (i, k + 1, n) column[i] = column[i] * inverse + (i == k + 1 && norm != 0);
  if (get_local_id(0) == 0) {
    bands[k] = column[k];
    bands[n + k] = -norm;
  }
}
