// Opens every generated program. The generator follows it with the files that its ops need, once
// for each type T, and then with
//   PARAMETERS, ARGUMENTS    the expression's buffers, layouts and scalars
//   Inputs load(cell, row, col, ARGUMENTS)    what one cell needs from memory
//   VALUE compute(inputs, &warnings)          and its value
// Loading apart from computing lets a kernel keep several loads in flight.

// R rounds x * x - y twice.
#pragma OPENCL FP_CONTRACT OFF

// A function of those files, for the type T of the current step.
#define TYPED(name) JOIN(name##_, T)
#define EPSILON JOIN(EPSILON_, T)
#define PI JOIN(PI_, T)

// Bits of enum DeferredWarning in src/device/device.h.
#define OUTSIDE_INTEGER_RANGE 4
#define INEXACT_INTEGER 8
#define NOT_A_COUNT 16
#define ROUNDED_COUNT 32

INLINE int narrow(long x) { return x > INT_MAX || x < -INT_MAX ? NA_int : (int)x; }

INLINE int int_modulo(int x, int y) {
  if (y == 0 || x == NA_int || y == NA_int) return NA_int;
  const int rest = x % y;
  return rest != 0 && (rest < 0) != (y < 0) ? rest + y : rest;
}

INLINE int int_floor_divide(int x, int y) {
  return y == 0 ? NA_int : x / y - (x % y != 0 && (x < 0) != (y < 0));
}

INLINE void report(int warnings, __global int* warning_flags) {
  if (warnings != 0) atomic_or(warning_flags, warnings);
}
