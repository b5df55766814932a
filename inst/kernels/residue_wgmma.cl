// Multiplies planes with Hopper's wgmma. Each compute unit has one work-group, which walks "jobs":
// a pair of slots of a plane. One work-item fetches blocks into a ring of stages, and two groups of
// four warps multiply, each for 64 columns of both zones. The hardware's rows are our columns.

// Starts a line that device/programs.cpp uncovers.
#define SM_90A "//sm_90a "

#define MULTIPLIERS 256
#define STAGES 4
#define BLOCK_BYTES (SIDE * SIDE)
#define STAGE_BYTES (3 * BLOCK_BYTES)  // B's block, and then A's two

// A wait that could never end stops the kernel, so that a fault cannot hang the card.
#define MOST_TRIES (1 << 22)

INLINE void await_phase(uint mbarrier, uint parity) {
  uint is_over = 0;
  for (int tries = 0; !is_over; tries++) {
    if (tries == MOST_TRIES) __asm__ volatile("trap;");
    __asm__ volatile(
        "{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2; "
        "selp.b32 %0, 1, 0, p; }"
        : "=r"(is_over)
        : "r"(mbarrier), "r"(parity)
        : "memory");
  }
}

// Each stage has two barriers: one that its blocks have landed, and one that they have been used.
typedef struct {
  uint stages, barriers, turn;
} Ring;

INLINE uint stage_of(const Ring* ring) { return ring->stages + ring->turn % STAGES * STAGE_BYTES; }
INLINE uint landed(const Ring* ring, uint turn) { return ring->barriers + turn % STAGES * 8; }
INLINE uint used(const Ring* ring, uint turn) { return landed(ring, turn) + STAGES * 8; }

INLINE void fetch_stage(Ring* ring, __global const uint4* blocks[3], int step) {
  const uint mbarrier = landed(ring, ring->turn);
  await_phase(used(ring, ring->turn), (ring->turn / STAGES + 1) % 2);
  __asm__ volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;"
                   :
                   : "r"(mbarrier), "r"(STAGE_BYTES)
                   : "memory");
  UNROLL for (int i = 0; i < 3; i++) {
    __asm__ volatile(
        "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];"
        :
        : "r"(stage_of(ring) + i * BLOCK_BYTES), "l"(blocks[i] + step * CHUNKS_IN_BLOCK),
          "n"(BLOCK_BYTES), "r"(mbarrier)
        : "memory");
  }
  ring->turn++;
}

INLINE void release_last_stage(const Ring* ring) {
  if (get_local_id(0) % 128 > 0) return;
  __asm__ volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(used(ring, ring->turn - 1))
                   : "memory");
}

// Lines of 128 swizzled bytes, in groups of 8 that lie 1024 bytes apart.
INLINE ulong descriptor_of(uint address) {
  return (address & 0x3ffff) / 16 | 1UL << 16 | (1024UL / 16) << 32 | 1UL << 62;
}

#define SUMS_4(i) "+r"(sums[i]), "+r"(sums[i + 1]), "+r"(sums[i + 2]), "+r"(sums[i + 3])
#define SUMS_16(i) SUMS_4(i), SUMS_4(i + 4), SUMS_4(i + 8), SUMS_4(i + 12)
#define SUMS_64(i) SUMS_16(i), SUMS_16(i + 16), SUMS_16(i + 32), SUMS_16(i + 48)
#define ALL_SUMS SUMS_64(0), SUMS_64(64)

// Starts 64 columns by 256 rows by 32 bytes.
INLINE void start_multiplying(int* sums, uint columns, uint rows, int adds) {
  __asm__ volatile(
      SM_90A
      "{ .reg .pred p; setp.ne.b32 p, %130, 0; wgmma.mma_async.sync.aligned.m64n256k32.s32.s8.s8 {"
      "%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15,"
      "%16,%17,%18,%19,%20,%21,%22,%23,%24,%25,%26,%27,%28,%29,%30,%31,"
      "%32,%33,%34,%35,%36,%37,%38,%39,%40,%41,%42,%43,%44,%45,%46,%47,"
      "%48,%49,%50,%51,%52,%53,%54,%55,%56,%57,%58,%59,%60,%61,%62,%63,"
      "%64,%65,%66,%67,%68,%69,%70,%71,%72,%73,%74,%75,%76,%77,%78,%79,"
      "%80,%81,%82,%83,%84,%85,%86,%87,%88,%89,%90,%91,%92,%93,%94,%95,"
      "%96,%97,%98,%99,%100,%101,%102,%103,%104,%105,%106,%107,%108,%109,%110,%111,"
      "%112,%113,%114,%115,%116,%117,%118,%119,%120,%121,%122,%123,%124,%125,%126,%127"
      "}, %128, %129, p; }\n"
      : ALL_SUMS
      : "l"(descriptor_of(columns)), "l"(descriptor_of(rows)), "r"(adds));
}

INLINE void multiply_pair(int* sums, Ring* ring, int steps) {
  for (int step = 0; step < steps; step++, ring->turn++) {
    const uint columns = stage_of(ring) + get_local_id(0) / 128 * (BLOCK_BYTES / 2);
    await_phase(landed(ring, ring->turn), ring->turn / STAGES % 2);
    __asm__ volatile(SM_90A "wgmma.fence.sync.aligned;\n" ::: "memory");
    UNROLL for (int k = 0; k < SIDE; k += 32) {
      start_multiplying(sums, columns + k, stage_of(ring) + BLOCK_BYTES + k, step + k);
    }
    __asm__ volatile(SM_90A "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 1;\n" ::
                         : "memory");
    if (step > 0) release_last_stage(ring);
  }
  __asm__ volatile(SM_90A "wgmma.wait_group.sync.aligned 0;\n" : ALL_SUMS::"memory");
  release_last_stage(ring);
}

INLINE void deliver_zone(const int* sums, __global uint4* c, int slot_count, int plane, int slot,
                         int output) {
  const int id = get_local_id(0);
  Outlet outlet = open_outlet(c, slot_count, plane, slot, output);
  UNROLL for (int j = 0; j < 4; j++) {
    int part[16];
    UNROLL for (int e = 0; e < 16; e++) {
      part[e] = sums[4 * (j % 2 * 2 + e / 8 + e % 4 * 4) + j / 2 * 2 + e / 4 % 2];
    }
    deliver(&outlet, id / 32 * 16 + j / 2 * 8 + id % 32 / 4, j % 2 * 4 + id % 4, part);
  }
  close_outlet(&outlet, c, slot);
}

#define FOR_EACH_JOB(job) \
  for (int job = get_group_id(0); job < planes * pairs; job += get_num_groups(0))

__kernel __attribute__((reqd_work_group_size(THREADS, 1, 1))) void multiply_planes(
    PLANE_PARAMETERS) {
  __local uchar stages[STAGES * STAGE_BYTES + 1024];
  __local ulong barriers[2 * STAGES];
  Ring ring = {((uint)(size_t)stages + 1023) & ~1023, (uint)(size_t)barriers, 0};
  const int id = get_local_id(0), pairs = slot_count / 2;
  if (id < 2 * STAGES) {
    __asm__ volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(ring.barriers + 8 * id),
                     "r"(id < STAGES ? 1 : MULTIPLIERS / 128));
  }
  __asm__ volatile("fence.proxy.async.shared::cta;" ::: "memory");
  barrier(CLK_LOCAL_MEM_FENCE);

  if (id == MULTIPLIERS) {
    FOR_EACH_JOB (job) {
      const int plane = job / pairs;
      const int2 first = slots[job % pairs * 2], second = slots[job % pairs * 2 + 1];
      __global const uint4* blocks[3] = {
          b + block_place(plane, n, first.y, steps, 0),
          a + block_place(plane, m, first.x, steps, 0),
          a + block_place(plane, m, is_filler(second) ? first.x : second.x, steps, 0)};
      for (int step = 0; step < steps; step++) fetch_stage(&ring, blocks, step);
    }
  } else if (id < MULTIPLIERS) {
    int sums[128] = {0};
    FOR_EACH_JOB (job) {
      multiply_pair(sums, &ring, steps);
      deliver_zone(sums, c, slot_count, job / pairs, job % pairs * 2, output);
      deliver_zone(sums + 64, c, slot_count, job / pairs, job % pairs * 2 + 1, output);
    }
  }
}
