// What the kernels on NVIDIA's mma.sync share. A work-group has a slot (grid axis 0) of a plane
// (axis 1), and each of its 8 warps has 32 columns of half the rows. The hardware's rows are our
// columns.

typedef int WarpSums[2][4][2][4];

#define FIRST_COLUMN ((int)get_local_id(0) / 32 % 4 * 32)
#define HALF_OF_ROWS ((int)get_local_id(0) / 128)

// 16 columns by the lower or upper 8 rows of a fragment. The kernel's own file defines it.
INLINE void multiply_add(int* sums, const uint* columns, const uint* rows, int upper);

// 16 lines from `first`, by the 32 bytes of a slice.
INLINE void read_fragment(uint* to, __local const uint4* block, int first, int slice) {
  const int lane = get_local_id(0) % 32;
  __local const uint4* from = block + first * 8 + chunk_place(lane % 16, 2 * slice + lane / 16);
  __asm__ volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
                   : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])
                   : "r"((uint)(size_t)from)
                   : "memory");
}

INLINE void multiply_blocks(WarpSums sums, __local const uint4* a, __local const uint4* b) {
  UNROLL for (int slice = 0; slice < 4; slice++) {
    uint columns[2][4], rows[4][4];
    UNROLL for (int j = 0; j < 2; j++) read_fragment(columns[j], b, FIRST_COLUMN + 16 * j, slice);
    UNROLL for (int i = 0; i < 4; i++) read_fragment(rows[i], a, 16 * HALF_OF_ROWS + 32 * i, slice);
    UNROLL for (int e = 0; e < 16; e++) {
      multiply_add(sums[e / 8][e / 2 % 4][e % 2], columns[e / 8], rows[e / 2 % 4], e % 2);
    }
  }
}

INLINE void deliver_warp(Outlet* outlet, WarpSums sums) {
  const int id = get_local_id(0);
  UNROLL for (int j = 0; j < 4; j++) {
    int part[16];
    UNROLL for (int e = 0; e < 16; e++) part[e] = sums[j / 2][e % 4][e / 8][j % 2 * 2 + e / 4 % 2];
    deliver(outlet, FIRST_COLUMN + 8 * j + id % 32 / 4, 4 * HALF_OF_ROWS + id % 4, part);
  }
}
