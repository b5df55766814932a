// Multiplies planes on NVIDIA's tensor cores, from compute capability 8.0, on ptx_copies.cl. A
// work-group has a slot (grid axis 0) of a plane (axis 1), and each of its 8 warps has 32 columns
// of half the rows. The hardware's rows are our columns.

// These take 96 KiB, and a gaming card has 99.
#define STAGES 3

INLINE void copy_block(bool wanted, __local uint4* to, __global const uint4* from) {
  UNROLL for (int turn = 0; turn < CHUNKS_IN_BLOCK / THREADS; turn++) {
    const int chunk = turn * THREADS + get_local_id(0);
    start_copy_if(wanted, (__local T*)(to + chunk), (__global const T*)(from + chunk), true);
  }
}

// 16 lines from `first`, by the 32 bytes of a slice.
INLINE void read_fragment(uint* to, __local const uint4* block, int first, int slice) {
  const int lane = get_local_id(0) % 32;
  __local const uint4* from = block + first * 8 + chunk_place(lane % 16, 2 * slice + lane / 16);
  __asm__ volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
                   : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])
                   : "r"((uint)(size_t)from)
                   : "memory");
}

// 16 columns by the lower or upper 8 rows of a fragment.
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
  const int slot = GROUP_ACROSS, plane = GROUP_DOWN, id = get_local_id(0);
  const int2 blocks = slots[slot];
  if (is_filler(blocks)) return;
  a += block_place(plane, m, blocks.x, steps, 0);
  b += block_place(plane, n, blocks.y, steps, 0);
  const int first_column = id / 32 % 4 * 32, half_of_rows = id / 128;

  int sums[2][4][2][4] = {{{{0}}}};
  for (int step = 1 - STAGES; step < steps; step++) {
    AWAIT_COPY_GROUPS(STAGES - 2);
    barrier(CLK_LOCAL_MEM_FENCE);
    const int ahead = step + STAGES - 1;
    copy_block(ahead < steps, a_stages[ahead % STAGES], a + ahead * CHUNKS_IN_BLOCK);
    copy_block(ahead < steps, b_stages[ahead % STAGES], b + ahead * CHUNKS_IN_BLOCK);
    close_copy_group();
    if (step < 0) continue;
    UNROLL for (int slice = 0; slice < 4; slice++) {
      uint columns[2][4], rows[4][4];
      UNROLL for (int j = 0; j < 2; j++) {
        read_fragment(columns[j], b_stages[step % STAGES], first_column + 16 * j, slice);
      }
      UNROLL for (int i = 0; i < 4; i++) {
        read_fragment(rows[i], a_stages[step % STAGES], 16 * half_of_rows + 32 * i, slice);
      }
      UNROLL for (int e = 0; e < 16; e++) {
        multiply_add(sums[e / 8][e / 2 % 4][e % 2], columns[e / 8], rows[e / 2 % 4], e % 2);
      }
    }
  }

  Outlet outlet = open_outlet(c, slot_count, plane, slot, output);
  UNROLL for (int j = 0; j < 4; j++) {
    int part[16];
    UNROLL for (int e = 0; e < 16; e++) part[e] = sums[j / 2][e % 4][e / 8][j % 2 * 2 + e / 4 % 2];
    deliver(&outlet, first_column + 8 * j + id % 32 / 4, 4 * half_of_rows + id % 4, part);
  }
  close_outlet(&outlet, c, slot);
}
