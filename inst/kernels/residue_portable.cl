// Multiplies planes on any device. A work-group has a slot (grid axis 0) of a plane (axis 1). It is
// cut into patches, each one part of PATCH_COLUMNS columns, which the work-items take in turns.

#define COLUMNS_APART (SIDE / PATCH_COLUMNS)
#define PATCHES (8 * COLUMNS_APART)

// Even in a stand-in.
#define UNROLL_ALWAYS _Pragma("unroll")

INLINE void multiply_blocks(int sums[PATCH_COLUMNS][16], __local const uint4* a,
                            __local const uint4* b, int part, int column) {
#pragma unroll 1
  for (int chunk = 0; chunk < 8; chunk++) {
    uint4 columns[PATCH_COLUMNS];
    UNROLL_ALWAYS for (int j = 0; j < PATCH_COLUMNS; j++) {
      columns[j] = b[chunk_place(column + COLUMNS_APART * j, chunk)];
    }
    UNROLL_ALWAYS for (int e = 0; e < 16; e++) {
      const uint4 row = a[chunk_place(row_in_zone(part, e / 4, e % 4), chunk)];
      UNROLL_ALWAYS for (int j = 0; j < PATCH_COLUMNS; j++) {
        sums[j][e] = dot_bytes(row.x, columns[j].x, dot_bytes(row.y, columns[j].y, sums[j][e]));
        sums[j][e] = dot_bytes(row.z, columns[j].z, dot_bytes(row.w, columns[j].w, sums[j][e]));
      }
    }
  }
}

__kernel __attribute__((reqd_work_group_size(THREADS, 1, 1))) void multiply_planes(
    PLANE_PARAMETERS) {
  __local uint4 a_block[CHUNKS_IN_BLOCK], b_block[CHUNKS_IN_BLOCK];
  const int slot = GROUP_ACROSS, plane = GROUP_DOWN;
  const int2 blocks = slots[slot];
  if (is_filler(blocks)) return;
  a += block_place(plane, m, blocks.x, steps, 0);
  b += block_place(plane, n, blocks.y, steps, 0);

  for (int turn = 0; turn < PATCHES / THREADS; turn++) {
    const int patch = turn * THREADS + get_local_id(0);
    const int part = patch / COLUMNS_APART, column = patch % COLUMNS_APART;
    const bool is_inside =
        blocks.x * SIDE + row_in_zone(part, 0, 0) < m && blocks.y * SIDE + column < n;
    int sums[PATCH_COLUMNS][16] = {{0}};
    for (int step = 0; step < steps; step++) {
      barrier(CLK_LOCAL_MEM_FENCE);
      FOR_SHARE (chunk, 0, CHUNKS_IN_BLOCK) {
        a_block[chunk] = a[step * CHUNKS_IN_BLOCK + chunk];
        b_block[chunk] = b[step * CHUNKS_IN_BLOCK + chunk];
      }
      barrier(CLK_LOCAL_MEM_FENCE);
      if (is_inside) multiply_blocks(sums, a_block, b_block, part, column);
    }
    if (is_inside) {
      Outlet outlet = open_outlet(c, slot_count, plane, slot, output);
      UNROLL for (int j = 0; j < PATCH_COLUMNS; j++) {
        deliver(&outlet, column + COLUMNS_APART * j, part, sums[j]);
      }
      close_outlet(&outlet, c, slot);
    }
  }
}
