// What the kernels of substitution share.

// As enum Diagonal in src/linalg/triangular.h.
enum { STORED, ONES };

INLINE Divisor pivot_at(T stored, int diagonal) {
  return divisor_of(diagonal == STORED ? stored : diagonal == ONES || stored == 0 ? 1 : stored / 2);
}

// A triangle of side SPAN by one work-item, so that the chain of steps has no barrier in it.
INLINE void solve_corner(T* x, __local const T* corner, __local const Divisor* pivots,
                         bool divides) {
  UNROLL for (int k = 0; k < SPAN; k++) {
    if (divides) x[k] = quotient(x[k], pivots[k]);
    UNROLL for (int i = k + 1; i < SPAN; i++) x[i] -= corner[i + k * SPAN] * x[k];
  }
}
