// Opens every program: R's missing values, and macros that pick a name by element type.

#define INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("unroll")
#define ROLLED _Pragma("unroll 1")  // where unrolling would only lengthen the build
#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)

// A work-group's place in the whole grid, of which this launch may be a slice.
#define GROUP_ACROSS (get_group_id(0) + get_global_offset(0) / THREADS)
#define GROUP_DOWN get_global_id(1)

// The numbers from `first` up to `end`, shared among a work-group.
#define FOR_SHARE(i, first, end) for (int i = (first) + get_local_id(0); i < (end); i += THREADS)

// A matrix x with any layout, as Work::add_to() passes it.
#define MATRIX(x) __global T *x, long x##_offset, long x##_row_stride, long x##_col_stride
#define AT(x, i, j) x[x##_offset + (i)*x##_row_stride + (j)*x##_col_stride]

#define NA(type) JOIN(NA_, type)
#define NOT_A_NUMBER(type) JOIN(NOT_A_NUMBER_, type)
#define IS_NA(type, x) JOIN(is_na_, type)(x)
// NA or NaN.
#define IS_MISSING(type, x) JOIN(is_missing_, type)(x)

// Hardware need not keep NA's payload through arithmetic.
#define KEEPING_NA(a, op, b) (IS_NA(T, a) || IS_NA(T, b) ? NA(T) : (a)op(b))

// What a cell of a product becomes, where `alpha` and `beta` are in scope. `old` is 0 if beta is.
// The order of rounding is fixed, so that every kernel gives the same bits.
#define BLENDED(sum, old) (IS_NA(T, old) ? NA(T) : fma(alpha, sum, beta * (old)))

// R's NA is the NaN whose payload is 1954. Arithmetic may set its sign and quiet bits.
#define NA_PAYLOAD 1954
#define NA_float as_float(0x7fc00000 | NA_PAYLOAD)
#define NA_int INT_MIN
#define NOT_A_NUMBER_float NAN
#define NOT_A_NUMBER_int NA_int
#define PI_float M_PI_F
#define LEAST_float FLT_MIN
#define EPSILON_float FLT_EPSILON
#define HIGH_WORD_float as_uint

INLINE bool is_na_float(float x) { return (as_uint(x) & 0x7fbfffff) == (0x7f800000 | NA_PAYLOAD); }
INLINE bool is_na_int(int x) { return x == NA_int; }
#define is_missing_float isnan
#define is_missing_int is_na_int

// A complex number is a vector of two, and is missing if either PART is.
#define PART JOIN(PART_, T)
#define PART_float2 float
#define NA_float2 ((float2)NA_float)
#define NOT_A_NUMBER_float2 ((float2)NAN)
#define is_na_float2(z) (is_na_float((z).x) || is_na_float((z).y))
#define is_missing_float2(z) (isnan((z).x) || isnan((z).y))
