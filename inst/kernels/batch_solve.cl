// Gaussian elimination with partial pivoting, on batch_team.cl. It gives the solutions for `sides`
// columns of b, or of the identity. Without any, it gives the determinant's logarithm and sign.
//
// One more side is chosen during the back substitution to grow as fast as it can, as LINPACK's is.
// A member whose condition it shows to be over 1 / epsilon fails at step n + 1.

__kernel void batch_solve(TEAM, __global const T* b, long b_offset, long b_apart, int sides,
                          __global T* out) {
  DECLARE_TEAM;
  const int probe = n + sides;
  FOR_LANES (i, 0, n) {
    T a_size = 0, b_size = 0;
    FOR_STEPS (j, 0, n) {
      W(i, j) = a[i + j * n];
      a_size = fmax(a_size, fabs(W(i, j)));
    }
    FOR_STEPS (j, 0, sides) {
      W(i, n + j) = b ? b[b_offset + member * b_apart + i + j * n] : i == j;
      b_size = fmax(b_size, fabs(W(i, n + j)));
    }
    W(i, probe) = a_size, W(i, probe + 1) = b_size;
  }
  SYNC;
  const int a_exponent = tame_columns(w, n, pitch, lane, lanes, 0, n, probe);
  const int b_exponent = tame_columns(w, n, pitch, lane, lanes, n, probe, probe + 1);
  const T norm = one_norm(w, n, pitch, lane, lanes, probe + 1);
  FOR_LANES (i, 0, n) W(i, probe) = 0;
  int failure = isfinite(norm) ? 0 : NOT_FINITE, sign = 1;

  for (int k = 0; k < n; k++) {
    int best = k;
    T pivot = W(k, k);
    FOR_STEPS (i, k + 1, n) {
      const T cell = W(i, k);
      if (fabs(cell) > fabs(pivot)) best = i, pivot = cell;
    }
    if (pivot == 0 && failure == 0) failure = k + 1;
    if ((best != k) != (pivot < 0)) sign = -sign;
    SYNC;
    FOR_LANES (j, k, best == k ? 0 : probe) {
      const T cell = W(k, j);
      W(k, j) = W(best, j), W(best, j) = cell;
    }
    SYNC;
    FOR_LANES (i, k + 1, n) {
      const T factor = pivot == 0 ? 0 : W(i, k) / pivot;
      FOR_STEPS (j, k + 1, probe) W(i, j) -= factor * W(k, j);
    }
    SYNC;
  }

  T growth = 0;
  for (int k = n - 1; k >= 0 && sides > 0; k--) {
    const T grown = (W(k, probe) + copysign(norm, W(k, probe))) / W(k, k);
    growth += fabs(grown);
    FOR_LANES (i, 0, k) {
      const T factor = W(i, k) / W(k, k);
      FOR_STEPS (j, n, probe) W(i, j) -= factor * W(k, j);
      W(i, probe) -= W(i, k) * grown;
    }
    SYNC;
  }
  if (failure == 0 && !(growth * JOIN(EPSILON_, T) < 1)) failure = n + 1;
  if (wanted != member) return;
  FOR_LANES (i, 0, n) {
    FOR_STEPS (j, 0, sides)
      out[(member * sides + j) * n + i] =
          failure ? NA(T) : untamed(W(i, n + j) / W(i, i), b_exponent - a_exponent);
  }
  if (lane > 0) return;
  failures[member] = failure;
  if (sides > 0) return;
  T modulus = n * a_exponent * log((T)2);
  for (int k = 0; k < n; k++) modulus += log(fabs(W(k, k)));
  out[2 * member] = failure == NOT_FINITE ? NA(T) : modulus;
  out[2 * member + 1] = failure ? 1 : sign;
}
