// Opens the kernels that factor many matrices of side n. A team of `lanes` work-items takes each,
// and has `room` cells to work in: of local memory if there are LOCAL_CELLS, and else of `scratch`.
// The teams of a work-group keep in step, and a spare one repeats the last member.

#define THREADS get_local_size(0)

#if LOCAL_CELLS > 0
#define SPACE __local
#define DECLARE_ROOM(team)    \
  __local T all[LOCAL_CELLS]; \
  SPACE T* w = all + (team)*room
#define SYNC barrier(CLK_LOCAL_MEM_FENCE)
#else
#define SPACE __global
#define DECLARE_ROOM(team) SPACE T* w = scratch + member * room
#define SYNC barrier(CLK_GLOBAL_MEM_FENCE)
#endif

// Each member's failure is 0, the step at which it failed, or NOT_FINITE.
#define NOT_FINITE (-1)
#define TEAM                                                                            \
  __global T *scratch, long room, int lanes, long count, int n, __global int *failures, \
      __global const T *a, long a_offset, long a_apart

#define DECLARE_TEAM                                                              \
  const int lane = get_local_id(0) % lanes, pitch = n | 1;                        \
  const long wanted = GROUP_ACROSS * (THREADS / lanes) + get_local_id(0) / lanes; \
  const long member = min(wanted, count - 1);                                     \
  DECLARE_ROOM(get_local_id(0) / lanes);                                          \
  a += a_offset + member * a_apart

// An odd pitch puts the cells of a row in different banks too.
#define W(i, j) w[(i) + (j)*pitch]
#define FOR_LANES(i, first, end) for (int i = (first) + lane; i < (end); i += lanes)
#define FOR_STEPS(j, first, end) _Pragma("unroll 4") for (int j = (first); j < (end); j++)

// If the greatest of the sizes in column `sizes` is extreme, this divides some columns by a power
// of two near it, which rounds nothing. It gives the exponent.
INLINE int tame_columns(SPACE T* w, int n, int pitch, int lane, int lanes, int first, int end,
                        int sizes) {
  T largest = 0;
  FOR_STEPS (i, 0, n) largest = fmax(largest, W(i, sizes));
  if (largest == 0 || isinf(largest) || (largest > 0x1p-32f && largest < 0x1p32f)) return 0;
  const int exponent = ilogb(largest);
  FOR_LANES (i, 0, n) {
    ROLLED for (int j = first; j < end; j++) W(i, j) = ldexp(W(i, j), -exponent);
  }
  return exponent;
}

INLINE T untamed(T x, int exponent) { return exponent == 0 ? x : ldexp(x, exponent); }

// Gives the greatest sum of the sizes in a column, or NaN. It uses column `spare`.
INLINE T one_norm(SPACE T* w, int n, int pitch, int lane, int lanes, int spare) {
  SYNC;
  FOR_LANES (j, 0, n) {
    T sum = 0;
    FOR_STEPS (i, 0, n) sum += fabs(W(i, j));
    W(j, spare) = sum;
  }
  SYNC;
  T norm = 0;
  FOR_STEPS (j, 0, n) norm = isnan(norm) || W(j, spare) < norm ? norm : W(j, spare);
  return norm;
}
