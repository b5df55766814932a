// The product on NVIDIA's tensor cores, on gemm_skeleton.cl and ptx_*.cl. Each warp sums a PM x PN
// patch. Steps pass through a ring of STAGES stages in local memory. Fragments are read one
// product ahead of their use, and the copies for a later step are interleaved with the products.
//
// A fragment is 16 lines by 8 values of k. The hardware fixes which lane holds which slot, but not
// which line or k a slot stands for, so each lane takes neighbours and reads them in pairs.

typedef JOIN(T, 2) Pair;

// A stage keeps its panel's orientation. With this padding and fragment_line's order, no two lanes
// of a load meet in one bank.
#define PITCH(size, along_k) (((along_k) ? BK : (size)) + 16 / T_BYTES)
#define STAGE_SIZE(size, along_k) (((along_k) ? (size) : BK) * PITCH(size, along_k))

#define A_FRAGMENTS (PM / 16)
#define B_FRAGMENTS (PN / 16)
#define SLICES (BK / 8)
#define COPIES (PIECES(BM, A_VEC) + PIECES(BN, B_VEC))
// Copies go out during the first half of a step's products, which gives them time to land.
#define COPY_TURNS (SLICES * A_FRAGMENTS / 2)
#define COPIES_PER_TURN ((COPIES + COPY_TURNS - 1) / COPY_TURNS)

INLINE int stage_index(int line, int k, int size, bool along_k) {
  return along_k ? line * PITCH(size, true) + k : k * PITCH(size, false) + line;
}

// The line that the hardware's row g + 8 * upper stands for.
INLINE int fragment_line(int g, int upper, bool along_k) {
  const int bits_reversed = (g & 1) << 2 | (g & 2) | g >> 2;
  return along_k ? bits_reversed + 8 * upper : 2 * g + upper;
}

INLINE void read_fragment(T* to, __local const T* lane, int line, int k, int size, bool along_k) {
  __local const T* from = lane + stage_index(line, k, size, along_k);
  const Pair first = *(__local const Pair*)from;
  const Pair second = *(__local const Pair*)(from + (along_k ? 8 : 1) * PITCH(size, along_k));
  to[0] = first.x;
  to[1] = along_k ? second.x : first.y;
  to[2] = along_k ? first.y : second.x;
  to[3] = second.y;
}

INLINE __local T* place_of(__local T* stage, const Feed* feed, int piece, int size, bool along_k) {
  __local T* first = stage + stage_index(feed->line, feed->k, size, along_k);
  return first + piece * stage_index(feed->line_gap, feed->k_gap, size, along_k);
}

// Lines past an edge keep stale values, which reach only cells that are never stored.
INLINE void copy_piece(__local T* stage, Feed* feed, int piece, int padding, SIDE_PARAMETERS) {
  if (piece < 0 || piece >= PIECES(size, vec)) return;
  __local T* to = place_of(stage, feed, piece, size, along_k);
  const bool is_padding = padding > 0 && k_of(feed, piece) < padding;
  start_copy_if(piece < feed->inside && !is_padding, to,
                next_source(feed, piece, PIECES(size, vec)), vec > 1);
  UNROLL for (int e = 0; e < vec; e++) {
    if (is_padding) to[e] = 0;
  }
}

INLINE void copy_pieces(__local T* a_stage, __local T* b_stage, Feed* a_feed, Feed* b_feed,
                        int first, int count, int padding) {
  UNROLL for (int p = 0; p < count; p++) {
    copy_piece(a_stage, a_feed, first + p, padding, A_SIDE);
    copy_piece(b_stage, b_feed, first + p - PIECES(BM, A_VEC), padding, B_SIDE);
  }
}

INLINE void await_next_stage(void) {
  AWAIT_COPY_GROUPS(STAGES - 2);
  barrier(CLK_LOCAL_MEM_FENCE);
}

// A fragment of B is two of the hardware's 8-column operands.
INLINE void multiply_fragments(T c[2 * B_FRAGMENTS][4], const T* a, T b[B_FRAGMENTS][4]) {
  UNROLL for (int j = 0; j < 2 * B_FRAGMENTS; j++) {
    multiply_add(c[j], a, b[j / 2][j % 2], b[j / 2][j % 2 + 2]);
  }
}

#if T_BYTES == 4

// Two TF32 halves hold a float, and three of their four products reach float's precision.
// This needs the operands that tf32_range.cl accepts.
INLINE void split(const T* whole, T* high, T* low) {
  UNROLL for (int e = 0; e < 4; e++) {
    high[e] = as_float((as_uint(whole[e]) + 0x1000) & 0xffffe000);
    low[e] = whole[e] - high[e];
  }
}

INLINE void accumulate(T c[2 * B_FRAGMENTS][4], const T* a, T b[B_FRAGMENTS][4]) {
  T a_high[4], a_low[4], b_high[B_FRAGMENTS][4], b_low[B_FRAGMENTS][4];
  split(a, a_high, a_low);
  UNROLL for (int j = 0; j < B_FRAGMENTS; j++) split(b[j], b_high[j], b_low[j]);
  multiply_fragments(c, a_low, b_high);
  multiply_fragments(c, a_high, b_low);
  multiply_fragments(c, a_high, b_high);
}

#else
#define accumulate multiply_fragments
#endif

#define FOR_EACH_SUM(i, j, e)                                                                   \
  UNROLL for (int i = 0; i < A_FRAGMENTS; i++) UNROLL for (int j = 0; j < 2 * B_FRAGMENTS; j++) \
      UNROLL for (int e = 0; e < 4; e++)

#define ROW (a_patch + 16 * i + fragment_line(g, e / 2, A_ALONG_K))
#define COL (b_patch + 16 * (j / 2) + fragment_line(2 * t + e % 2, j % 2, B_ALONG_K))

// A shallow product is bound by its stores. So its zone passes through the stages' memory, and
// leaves in whole columns.
INLINE bool store_by_columns(const Zone* zone, int a_patch, int b_patch,
                             T sums[A_FRAGMENTS][2 * B_FRAGMENTS][4], __local T* cells) {
  const int g = get_local_id(0) % 32 / 4, t = get_local_id(0) % 4;
  AWAIT_COPY_GROUPS(0);
  barrier(CLK_LOCAL_MEM_FENCE);
  FOR_EACH_SUM (i, j, e) cells[COL * PITCH(BM, false) + ROW] = sums[i][j][e];
  barrier(CLK_LOCAL_MEM_FENCE);
  const int row = get_local_id(0) % BM;
  bool stored_nan = false;
#pragma unroll 8
  for (int col = get_local_id(0) / BM; col < BN; col += THREADS / BM) {
    const T value = outcome(zone, row, col, cells[col * PITCH(BM, false) + row], false);
    stored_nan |= store(zone, row, col, value, false);
  }
  return stored_nan;
}

INLINE bool store_patch(const Zone* zone, int a_patch, int b_patch,
                        T sums[A_FRAGMENTS][2 * B_FRAGMENTS][4], bool plain) {
  const int g = get_local_id(0) % 32 / 4, t = get_local_id(0) % 4;
  FOR_EACH_SUM (i, j, e) sums[i][j][e] = outcome(zone, ROW, COL, sums[i][j][e], plain);
  bool stored_nan = false;
  FOR_EACH_SUM (i, j, e) {
    if (A_ALONG_K) {
      stored_nan |= store(zone, ROW, COL, sums[i][j][e], plain);
    } else if (!plain && e < 2) {
      // The warp's halves trade a row each, so that a store has eight neighbours and no gaps.
      const T even = sums[i][j][e], odd = sums[i][j][e % 2 + 2];
      const T traded = from_other_half(g < 4 ? odd : even);
      const int row = a_patch + 16 * i + 2 * (g % 4) + g / 4;
      stored_nan |= store(zone, row, COL, g < 4 ? even : traded, false);
      stored_nan |= store(zone, row + 8, COL, g < 4 ? traded : odd, false);
    } else if (e < 2 && has_cell(zone, ROW, COL, true)) {
      // A lane's two rows are neighbours, and one store for both fills whole sectors.
      const Pair pair = (Pair)(sums[i][j][e], sums[i][j][e % 2 + 2]);
      *(__global Pair*)(zone->c + COL * zone->c_lead + ROW) = pair;
      stored_nan |= isnan(pair.x) || isnan(pair.y);
    }
  }
  return stored_nan;
}

__kernel __attribute__((reqd_work_group_size(THREADS, 1, 1))) void gemm(GEMM_PARAMETERS) {
  // Statically sized local arrays may exceed the 48 KiB that the driver reports.
  __local union {
    struct {
      T a[STAGES][STAGE_SIZE(BM, A_ALONG_K)], b[STAGES][STAGE_SIZE(BN, B_ALONG_K)];
    } stages;
    T cells[BY_COLUMNS ? BN * PITCH(BM, false) : 1];
  } memory __attribute__((aligned(16)));
  __local int flags[BM + BN + 1];
  const Zone zone = place_zone(GEMM_ARGUMENTS);
  if (below_diagonal(&zone)) return;

  const int id = get_local_id(0), g = id % 32 / 4, t = id % 4;
  const int a_patch = id / 32 % (BM / PM) * PM, b_patch = id / 32 / (BM / PM) * PN;
  const int a_lane = stage_index(a_patch + fragment_line(g, 0, A_ALONG_K), 2 * t, BM, A_ALONG_K);
  const int b_lane = stage_index(b_patch + fragment_line(g, 0, B_ALONG_K), 2 * t, BN, B_ALONG_K);
  const int steps = steps_of(&zone), padding = padding_of(&zone);

  Feed a_feed = feed_of(&zone.a, padding, A_SIDE), b_feed = feed_of(&zone.b, padding, B_SIDE);
  ROLLED for (int step = 0; step < STAGES - 1; step++) {
    if (step == steps) a_feed.inside = b_feed.inside = 0;
    copy_pieces(memory.stages.a[step], memory.stages.b[step], &a_feed, &b_feed, 0, COPIES,
                step == 0 ? padding : 0);
    close_copy_group();
  }
  await_next_stage();

  T sums[A_FRAGMENTS][2 * B_FRAGMENTS][4] = {{{0}}};
  T a_now[2][4], b_now[2][B_FRAGMENTS][4];
  int reading = 0, filling = STAGES - 1;
  read_fragment(a_now[0], memory.stages.a[0] + a_lane, 0, 0, BM, A_ALONG_K);
  UNROLL for (int j = 0; j < B_FRAGMENTS; j++) {
    read_fragment(b_now[0][j], memory.stages.b[0] + b_lane, 16 * j, 0, BN, B_ALONG_K);
  }

  for (int left = steps; left > 0; left--) {
    if (left < STAGES) a_feed.inside = b_feed.inside = 0;
#if T_BYTES == 4
    // Tensor cores truncate as they add floats, so they sum one step only.
    T step_sums[A_FRAGMENTS][2 * B_FRAGMENTS][4] = {{{0}}};
#else
#define step_sums sums
#endif
    UNROLL for (int turn = 0; turn < SLICES * A_FRAGMENTS; turn++) {
      const int slice = turn / A_FRAGMENTS, i = turn % A_FRAGMENTS;
      const int next_k = (turn + 1) / A_FRAGMENTS % SLICES * 8, next_i = (i + 1) % A_FRAGMENTS;
      if (turn == SLICES * A_FRAGMENTS - 1) {
        close_copy_group();
        await_next_stage();
        filling = reading;
        reading = reading + 1 == STAGES ? 0 : reading + 1;
      }
      UNROLL for (int j = 0; j < (next_i == 0 ? B_FRAGMENTS : 0); j++) {
        read_fragment(b_now[(slice + 1) % 2][j], memory.stages.b[reading] + b_lane, 16 * j, next_k,
                      BN, B_ALONG_K);
      }
      read_fragment(a_now[(turn + 1) % 2], memory.stages.a[reading] + a_lane, 16 * next_i, next_k,
                    BM, A_ALONG_K);
      copy_pieces(memory.stages.a[filling], memory.stages.b[filling], &a_feed, &b_feed,
                  turn * COPIES_PER_TURN, COPIES_PER_TURN, 0);
      accumulate(step_sums[i], a_now[turn % 2], b_now[slice % 2]);
    }
#if T_BYTES == 4
    FOR_EACH_SUM (i, j, e) sums[i][j][e] += step_sums[i][j][e];
#endif
  }

  const bool stored_nan = BY_COLUMNS ? store_by_columns(&zone, a_patch, b_patch, sums, memory.cells)
                          : is_plain(&zone) ? store_patch(&zone, a_patch, b_patch, sums, true)
                                            : store_patch(&zone, a_patch, b_patch, sums, false);
  const int lines = lines_to_test(stored_nan, flags);
  ROLLED FOR_SHARE (line, 0, min(lines, BM)) flags[line] = line_has_na(&zone.a, line, zone.depth);
  restore_na(&zone, lines, flags);
}
