// Multiplies planes on NVIDIA's tensor cores from compute capability 8.0, on ptx_copies.cl and
// residue_fragments.cl.

// These take 96 KiB, and a gaming card has 99.
#define STAGES 3

INLINE void copy_block(bool wanted, __local uint4* to, __global const uint4* from) {
  UNROLL for (int turn = 0; turn < CHUNKS_IN_BLOCK / THREADS; turn++) {
    const int chunk = turn * THREADS + get_local_id(0);
    start_copy_if(wanted, (__local T*)(to + chunk), (__global const T*)(from + chunk), true);
  }
}

INLINE void multiply_add(int* sums, const uint* columns, const uint* rows, int upper) {
  __asm__(
      "mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32 "
      "{%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
      : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3])
      : "r"(columns[0]), "r"(columns[1]), "r"(columns[2]), "r"(columns[3]), "r"(rows[upper]),
        "r"(rows[upper + 2]));
}

__kernel __attribute__((reqd_work_group_size(THREADS, 1, 1))) void multiply_planes(
    PLANE_PARAMETERS) {
  __local uint4 a_stages[STAGES][CHUNKS_IN_BLOCK] __attribute__((aligned(128)));
  __local uint4 b_stages[STAGES][CHUNKS_IN_BLOCK] __attribute__((aligned(128)));
  const int slot = GROUP_ACROSS, plane = GROUP_DOWN;
  const int2 blocks = slots[slot];
  if (is_filler(blocks)) return;
  a += block_place(plane, m, blocks.x, steps, 0);
  b += block_place(plane, n, blocks.y, steps, 0);

  WarpSums sums = {{{{0}}}};
  for (int step = 1 - STAGES; step < steps; step++) {
    AWAIT_COPY_GROUPS(STAGES - 2);
    barrier(CLK_LOCAL_MEM_FENCE);
    const int ahead = step + STAGES - 1;
    copy_block(ahead < steps, a_stages[ahead % STAGES], a + ahead * CHUNKS_IN_BLOCK);
    copy_block(ahead < steps, b_stages[ahead % STAGES], b + ahead * CHUNKS_IN_BLOCK);
    close_copy_group();
    if (step >= 0) multiply_blocks(sums, a_stages[step % STAGES], b_stages[step % STAGES]);
  }

  Outlet outlet = open_outlet(c, slot_count, plane, slot, output);
  deliver_warp(&outlet, sums);
  close_outlet(&outlet, c, slot);
}
