// Multiplies planes on the tensor cores of compute capability 7.5, on residue_fragments.cl. Those
// cards have no asynchronous copies, and local memory for only two steps. So it holds one, and the
// next travels through registers meanwhile.

#define CHUNKS_PER_ITEM (CHUNKS_IN_BLOCK / THREADS)
#define FOR_OWN_CHUNKS(turn) UNROLL for (int turn = 0; turn < CHUNKS_PER_ITEM; turn++)
#define OWN_CHUNK(turn) (turn * THREADS + get_local_id(0))

// 8 columns by 8 rows, over 16 bytes.
INLINE void multiply_add_quarter(int* sums, uint columns, uint rows) {
  __asm__("mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {%0,%1}, {%2}, {%3}, {%0,%1};"
          : "+r"(sums[0]), "+r"(sums[1])
          : "r"(columns), "r"(rows));
}

INLINE void multiply_add(int* sums, const uint* columns, const uint* rows, int upper) {
  UNROLL for (int e = 0; e < 4; e++) {
    multiply_add_quarter(sums + e % 2 * 2, columns[e], rows[upper + e / 2 * 2]);
  }
}

INLINE void fetch_block(uint4* to, __global const uint4* from) {
  FOR_OWN_CHUNKS (turn) to[turn] = from[OWN_CHUNK(turn)];
}

__kernel __attribute__((reqd_work_group_size(THREADS, 1, 1))) void multiply_planes(
    PLANE_PARAMETERS) {
  __local uint4 a_block[CHUNKS_IN_BLOCK] __attribute__((aligned(128)));
  __local uint4 b_block[CHUNKS_IN_BLOCK] __attribute__((aligned(128)));
  const int slot = GROUP_ACROSS, plane = GROUP_DOWN;
  const int2 blocks = slots[slot];
  if (is_filler(blocks)) return;
  a += block_place(plane, m, blocks.x, steps, 0);
  b += block_place(plane, n, blocks.y, steps, 0);

  uint4 a_next[CHUNKS_PER_ITEM], b_next[CHUNKS_PER_ITEM];
  fetch_block(a_next, a);
  fetch_block(b_next, b);
  WarpSums sums = {{{{0}}}};
  for (int ahead = 1; ahead <= steps; ahead++) {
    barrier(CLK_LOCAL_MEM_FENCE);
    FOR_OWN_CHUNKS (turn) {
      a_block[OWN_CHUNK(turn)] = a_next[turn];
      b_block[OWN_CHUNK(turn)] = b_next[turn];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (ahead < steps) {
      fetch_block(a_next, a + ahead * CHUNKS_IN_BLOCK);
      fetch_block(b_next, b + ahead * CHUNKS_IN_BLOCK);
    }
    multiply_blocks(sums, a_block, b_block);
  }

  Outlet outlet = open_outlet(c, slot_count, plane, slot, output);
  deliver_warp(&outlet, sums);
  close_outlet(&outlet, c, slot);
}
