// Finds each line's scale, and three things of each block of lines, as in blas/residue_plan.h.

// The scales decide the result's bits, which must not depend on how this was built.
#pragma OPENCL FP_CONTRACT OFF

#define LINES (THREADS < 8 ? THREADS : 8)  // of a work-group
#define LANES (THREADS / LINES)
#define LOADS 8  // kept in flight by each work-item

// Between these squared norms no result overflows, and none is subnormal.
#if T_BYTES == 8
typedef ulong Bits;
#define as_bits as_ulong
#define FRACTION_BITS 52
#define BIAS 1023
#define LEAST_SQUARES 0x1p-880
#define MOST_SQUARES 0x1p1000
#else
typedef uint Bits;
#define as_bits as_uint
#define FRACTION_BITS 23
#define BIAS 127
#define LEAST_SQUARES 0x1p-60f
#define MOST_SQUARES 0x1p120f
#endif

// In bits. It covers the rounding of the sum of squares, and of the values after scaling.
#define MARGIN 0.01f

typedef struct {
  T squares;
  int lowest, highest;  // exponents of bits, with the bias
  int nonzeros;
} Tally;

INLINE void merge(Tally* tally, Tally other) {
  tally->squares += other.squares;
  tally->lowest = min(tally->lowest, other.lowest);
  tally->highest = max(tally->highest, other.highest);
  tally->nonzeros += other.nonzeros;
}

INLINE Tally tally_of(T value) {
  const Bits unsigned_bits = as_bits(value) << 1 >> 1;
  const Bits digits = unsigned_bits | (Bits)1 << FRACTION_BITS;
  const int exponent = unsigned_bits >> FRACTION_BITS;
  const int lowest = exponent - FRACTION_BITS + 8 * T_BYTES - 1 - (int)clz(digits & -digits);
  const Tally tally = {value * value, unsigned_bits ? lowest : INT_MAX, exponent,
                       unsigned_bits != 0};
  return tally;
}

__kernel void residue_survey(OPERAND, __global int2* scales, __global int* findings,
                             long findings_offset) {
  __local Tally tallies[LINES][LANES];
  const int id = get_local_id(0);
  const int lane = k_stride == 1 ? id % LANES : id / LINES;
  const int own = k_stride == 1 ? id / LANES : id % LINES;
  const int line = get_group_id(0) * LINES + own, end = line < lines ? depth : 0;
  x += offset + line * line_stride;

  Tally tally = tally_of(0);
  for (int first = lane; first < end; first += LOADS * LANES) {
    S stored[LOADS];
    UNROLL for (int e = 0; e < LOADS; e++) {
      stored[e] = first + e * LANES < end ? x[(first + e * LANES) * k_stride] : 0;
    }
    UNROLL for (int e = 0; e < LOADS; e++) merge(&tally, tally_of(AS_T(stored[e])));
  }
  tallies[own][lane] = tally;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (lane > 0 || line >= lines) return;
  for (int other = 1; other < LANES; other++) merge(&tally, tallies[own][other]);

  __global int* block = findings + findings_offset + line / SIDE * 3;
  if (!(tally.squares >= LEAST_SQUARES && tally.squares <= MOST_SQUARES)) {
    scales[line] = (int2)(NO_SIZE, 0);
    if (tally.nonzeros > 0) atomic_max(block, INT_MAX);
    return;
  }
  const int2 scale =
      (int2)((int)ceil((log2(tally.squares) / 2 + MARGIN) * TICKS), tally.lowest - BIAS);
  scales[line] = scale;
  atomic_max(block, scale.x - scale.y * TICKS);
  atomic_max(block + 1, depth - tally.nonzeros);
  atomic_max(block + 2, tally.highest - tally.lowest + 1);
}
