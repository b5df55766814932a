// One work-group factors the lower triangle of a block of side n <= SIDE. A pivot that is not
// positive becomes NaN.

__kernel void cholesky(MATRIX(a), int n) {
  __local T l[PACKED_SIZE];
  T x[OWN_COUNT(SIDE)];
  FOR_OWN (c, i, j, SIDE) x[c] = j <= i && i < n ? AT(a, i, j) : 0;
  // Column k is final, but for its scale, once step k has shared it.
  for (int k = 0; k < n; k++) {
    FOR_OWN (c, i, j, SIDE) {
      if (j == k && i >= j) l[PACKED(i, k)] = x[c];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    const T inverse = 1 / l[PACKED(k, k)];
    FOR_OWN (c, i, j, SIDE) {
      const T update = l[PACKED(max((int)j, k), k)] * inverse * l[PACKED(max((int)i, k), k)];
      x[c] -= j > k ? update : 0;
    }
  }
  FOR_OWN (c, i, j, SIDE) {
    const T pivot = j < n ? l[PACKED(j, j)] : 1, root = pivot > 0 ? sqrt(pivot) : NAN;
    if (j <= i && i < n) AT(a, i, j) = i == j ? root : x[c] / root;
  }
}
