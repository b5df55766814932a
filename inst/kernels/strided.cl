// Opens the kernels of the factorisations.

#define SYNC barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)

// x / p, given 1 / p. In a chain of steps it costs far less than a division, and is as exact.
INLINE T quotient(T x, T p, T inverse) {
  const T rough = x * inverse, fine = fma(fma(-rough, p, x), inverse, rough);
  return isfinite(fine) ? fine : x / p;
}

// A column whose squares sum to less has lost digits to underflow. Beside the ones that the matrix
// was scaled to, it is nothing.
#define NEGLIGIBLE_SQUARES (JOIN(LEAST_, T) / JOIN(EPSILON_, T))

// LINPACK's reflector I - u u' / u[0] takes a column x to (-norm, 0, ...), with u = x / norm + e.
// This gives that norm, or zero if the column needs no reflector.
INLINE T signed_norm(T first, T squares_below) {
  const T squares = first * first + squares_below;
  return squares < NEGLIGIBLE_SQUARES ? 0 : first < 0 ? -sqrt(squares) : sqrt(squares);
}
