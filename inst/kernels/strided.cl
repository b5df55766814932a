// Opens the kernels of the factorisations.

#define SYNC barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)

// In a chain of steps, a product with the inverse and one correction cost far less than a division,
// and are as exact. `scale` is a power of two that keeps the inverse in the type's range.
typedef struct {
  T scale, scaled, inverse;
} Divisor;

INLINE Divisor divisor_of(T p) {
  const T least = JOIN(LEAST_, T), epsilon = JOIN(EPSILON_, T);
  const T scale = fabs(p) < least ? 1 / epsilon : fabs(p) > 1 / least ? epsilon : 1;
  const Divisor by = {scale, p * scale, 1 / (p * scale)};
  return by;
}

INLINE T quotient(T x, Divisor by) {
  const T rough = x * by.scale * by.inverse;
  const T fine = fma(fma(-rough, by.scaled, x * by.scale), by.inverse, rough);
  return isnan(fine) ? rough : fine;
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
