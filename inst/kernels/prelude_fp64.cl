// Follows prelude.cl on devices that have double precision.

#pragma OPENCL EXTENSION cl_khr_fp64 : enable

#define NA_double as_double(0x7ff8000000000000L | NA_PAYLOAD)

INLINE bool is_na_double(double x) { return isnan(x) && (uint)as_ulong(x) == NA_PAYLOAD; }
