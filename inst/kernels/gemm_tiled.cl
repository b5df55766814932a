// The portable product, on gemm_skeleton.cl. Each work-item sums a PM x PN patch in registers,
// from one of two stages in local memory, while the next step travels from global memory.
//
// A patch is made of runs of RUN adjacent lines. The runs of neighbouring work-items interleave,
// so that their vector loads fall into different banks. Where storing C takes much of the time, the
// runs of A are single lines (A_RUN), so that neighbours store whole sectors.

// Both operands are loaded as Pieces.
#define PIECES_OF(size) PIECES(size, A_VEC)

#if RUN == 1
typedef T Run;
#else
typedef JOIN(T, RUN) Run;
#endif

// A stage holds a step with lines contiguous. Padding sends transposing writes to other banks.
#define PITCH(size) ((size) + RUN)

INLINE int patch_line(int item, int index, int size, int patch, int run) {
  return (index / run * (size / patch) + item) * run + index % run;
}

INLINE void take_first(Piece* pieces, Feed* feed, int size, int padding) {
  UNROLL for (int p = 0; p < PIECES_OF(size); p++) {
    __global const T* source = next_source(feed, p, PIECES_OF(size));
    const bool exists = p < feed->inside && k_of(feed, p) >= padding;
    pieces[p] = exists ? *(__global const Piece*)source : (Piece)(0);
  }
}

INLINE void take_next(Piece* pieces, Feed* feed, int size, bool more) {
  UNROLL for (int p = 0; p < PIECES_OF(size); p++) {
    __global const T* source = next_source(feed, p, PIECES_OF(size));
    if (more && p < feed->inside) pieces[p] = *(__global const Piece*)source;
  }
}

INLINE void put(__local T* stage, const Piece* pieces, const Feed* feed, int size, bool along_k) {
  UNROLL for (int p = 0; p < PIECES_OF(size); p++) {
    __local T* to = stage + k_of(feed, p) * PITCH(size) + line_of(feed, p);
    if (along_k) {
      UNROLL for (int e = 0; e < A_VEC; e++) to[e * PITCH(size)] = ((const T*)(pieces + p))[e];
    } else {
      *(__local Piece*)to = pieces[p];
    }
  }
}

INLINE void read_patch(Run* to, __local const T* lines, int item, int size, int patch, int run) {
  UNROLL for (int i = 0; i < patch; i += run) {
    __local const T* from = lines + patch_line(item, i, size, patch, run);
    if (run == RUN) {
      to[i / RUN] = *(__local const Run*)from;
    } else {
      ((T*)to)[i] = *from;
    }
  }
}

// A is in memory, unless a file that comes before this one gathers it.
#ifndef GATHER_PARAMETERS
#define GATHER_PARAMETERS
#define START_GATHERING
#define TAKE_FIRST_OF_A take_first(a_pieces, &a_feed, BM, padding)
#define TAKE_NEXT_OF_A(step, more) take_next(a_pieces, &a_feed, BM, more)
#define A_HAS_NA(line) line_has_na(&zone.a, line, zone.depth)
#endif

__kernel __attribute__((reqd_work_group_size(THREADS, 1, 1))) void gemm(
    GEMM_PARAMETERS GATHER_PARAMETERS) {
  __local T a_stages[2][BK * PITCH(BM)] __attribute__((aligned(16)));
  __local T b_stages[2][BK * PITCH(BN)] __attribute__((aligned(16)));
  __local int flags[BM + BN + 1];
  const Zone zone = place_zone(GEMM_ARGUMENTS);
  if (below_diagonal(&zone)) return;

  const int a_item = get_local_id(0) % (BM / PM), b_item = get_local_id(0) / (BM / PM);
  const int padding = padding_of(&zone);
  Feed a_feed = feed_of(&zone.a, padding, A_SIDE), b_feed = feed_of(&zone.b, padding, B_SIDE);
  Piece a_pieces[PIECES_OF(BM)], b_pieces[PIECES_OF(BN)];
  START_GATHERING;
  TAKE_FIRST_OF_A;
  take_first(b_pieces, &b_feed, BN, padding);

  T sums[PN][PM] = {{0}};
  int stage = 0;
  for (long left = steps_of(&zone) - 1; left >= 0; left--, stage ^= 1) {
    put(a_stages[stage], a_pieces, &a_feed, BM, A_ALONG_K);
    put(b_stages[stage], b_pieces, &b_feed, BN, B_ALONG_K);
    barrier(CLK_LOCAL_MEM_FENCE);
    TAKE_NEXT_OF_A(steps_of(&zone) - left, left > 0);
    take_next(b_pieces, &b_feed, BN, left > 0);
    UNROLL for (int s = 0; s < BK; s++) {
      Run a_runs[PM / RUN], b_runs[PN / RUN];
      read_patch(a_runs, a_stages[stage] + s * PITCH(BM), a_item, BM, PM, A_RUN);
      read_patch(b_runs, b_stages[stage] + s * PITCH(BN), b_item, BN, PN, RUN);
      UNROLL for (int j = 0; j < PN; j++) {
        UNROLL for (int i = 0; i < PM; i++) sums[j][i] += ((T*)a_runs)[i] * ((T*)b_runs)[j];
      }
    }
  }

#define FOR_EACH_SUM(i, j) UNROLL for (int j = 0; j < PN; j++) UNROLL for (int i = 0; i < PM; i++)
#define CELL patch_line(a_item, i, BM, PM, A_RUN), patch_line(b_item, j, BN, PN, RUN)
  FOR_EACH_SUM (i, j) sums[j][i] = outcome(&zone, CELL, sums[j][i], false);
  bool stored_nan = false;
  FOR_EACH_SUM (i, j) stored_nan |= store(&zone, CELL, sums[j][i], false);
  const int lines = lines_to_test(stored_nan, flags);
  FOR_SHARE (line, 0, min(lines, BM)) flags[line] = A_HAS_NA(line);
  restore_na(&zone, lines, flags);
}
