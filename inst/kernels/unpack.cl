// Makes a dense matrix of T from columns of codes of BITS bits, less the first `skipped` of each. A
// code stands for that value of the table, or without one for itself.

#define PER_WORD (32 / BITS)
#define PER_ITEM 8

__kernel void unpack(__global T* out, __global const uint* words, long offset, long col_stride,
                     long skipped, long rows, long count, __global const T* table) {
  long cell = GROUP_ACROSS * THREADS * PER_ITEM + get_local_id(0), col = cell / rows;
  long row = cell - col * rows;
  UNROLL for (int e = 0; e < PER_ITEM; e++, cell += THREADS, row += THREADS) {
    if (cell >= count) return;
    if (row >= rows) col += row / rows, row %= rows;
    const ulong place = skipped + row;
    const uint word = words[offset + col * col_stride + place / PER_WORD];
    const uint code = word >> place % PER_WORD * BITS & (1 << BITS) - 1;
    out[cell] = table ? table[code] : code;
  }
}
