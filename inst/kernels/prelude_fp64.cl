// Follows prelude.cl on devices that have double precision.

#pragma OPENCL EXTENSION cl_khr_fp64 : enable

#define NA_double as_double(0x7ff8000000000000L | NA_PAYLOAD)
#define NOT_A_NUMBER_double NAN
#define PI_double M_PI
#define LEAST_double DBL_MIN
#define EPSILON_double DBL_EPSILON
#define HIGH_WORD_double(x) (uint)(as_ulong(x) >> 32)

INLINE bool is_na_double(double x) { return isnan(x) && (uint)as_ulong(x) == NA_PAYLOAD; }
#define is_missing_double isnan

#define PART_double2 double
#define NA_double2 ((double2)NA_double)
#define NOT_A_NUMBER_double2 ((double2)NAN)
#define is_na_double2(z) (is_na_double((z).x) || is_na_double((z).y))
#define is_missing_double2 is_missing_float2
