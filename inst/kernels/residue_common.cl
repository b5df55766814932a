// What the residue engine's kernels share. ARCHITECTURE.md explains the method.
//
// A "line" is a row of A or a column of B. A "plane" holds one signed byte for each value of an
// operand, in blocks of SIDE lines by SIDE values of k. A line of a block is 8 chunks of 16 bytes,
// in the order that tensor cores read without conflicts. A "zone" is SIDE x SIDE cells of C.

#define SIDE 128
#define CHUNKS_IN_BLOCK (SIDE * 8)
#define BLOCKS_OF(lines) (((lines) + SIDE - 1) / SIDE)

INLINE int chunk_place(int line, int chunk) { return line * 8 + (chunk ^ line % 8); }

// A block's place among the planes, in chunks.
INLINE long block_place(int plane, int lines, int block, int steps, int step) {
  return (((long)plane * BLOCKS_OF(lines) + block) * steps + step) * CHUNKS_IN_BLOCK;
}

// A "slot" is the blocks of A and B that make a zone. Slots come in pairs that share B's block, and
// one that only fills its pair has the complement of A's.
INLINE bool is_filler(int2 slot) { return slot.x < 0; }

// A column of a zone leaves the multiplying kernels in 8 parts of 16 cells, in the order in which
// tensor cores hold them. Cell 4 * word + byte of a part is in this row.
INLINE int row_in_zone(int part, int word, int byte) {
  return part / 4 * 16 + word / 2 * 8 + part % 4 * 2 + word % 2 + 32 * byte;
}

// Sizes of lines are logarithms, in these parts of a bit. A line's "scale" is that of its norm,
// and the exponent of the lowest bit that any of its values has.
#define TICKS 256

// The size of a line that is all zeros, or that the method cannot take.
#define NO_SIZE (-1 << 24)

// A line is multiplied by 2 to this power, which makes its values whole or its size up to `ticks`.
INLINE int shift_of(int2 scale, int ticks) { return min((ticks - scale.x) >> 8, -scale.y); }

#if T_BYTES == 8
#define power_of_two(exponent) JOIN(as_, T)((exponent) + 1023L << 52)
#else
#define power_of_two(exponent) as_float((exponent) + 127 << 23)
#endif

// An operand's lines, stored as the type S.
#define OPERAND \
  __global const S *x, long offset, long line_stride, long k_stride, int lines, int depth

#define HOLDS_INTEGERS ((S)0.5f == 0)
#define AS_T(stored) (HOLDS_INTEGERS && (stored) == NA_int ? NAN : (T)(stored))
