// The upper Cholesky factor from the upper triangle, on batch_team.cl. A lane has a column. The
// diagonal stays squared until the end.

__kernel void batch_cholesky(TEAM, __global T* out) {
  DECLARE_TEAM;
  FOR_LANES (i, 0, n)
    FOR_STEPS (j, 0, n) W(i, j) = a[i + j * n];
  int failure = 0;
  for (int k = 0; k < n; k++) {
    SYNC;
    FOR_LANES (j, k, n) {
      T rest = W(k, j);
      FOR_STEPS (i, 0, k) rest -= W(i, k) * W(i, j);
      W(k, j) = rest;
    }
    SYNC;
    const T pivot = W(k, k);
    if (failure == 0) failure = !isfinite(pivot) ? NOT_FINITE : pivot > 0 ? 0 : k + 1;
    FOR_LANES (j, k + 1, n) W(k, j) /= sqrt(pivot);
  }
  SYNC;
  if (wanted != member) return;
  FOR_LANES (i, 0, n) {
    const T diagonal = sqrt(W(i, i));
    FOR_STEPS (j, 0, n)
      out[(member * n + j) * n + i] = failure ? NA(T) : i > j ? 0 : i == j ? diagonal : W(i, j);
  }
  if (lane == 0) failures[member] = failure;
}
