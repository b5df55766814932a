// What the tensor and tiled products share: placing zones, edges, transposes, split-K and NA.
//
// Both compute C = A * B' from two panels, A (m x k) and B (n x k). A panel's rows are its
// "lines". Its memory is contiguous either along k or across lines, which covers every transpose.
// A work-group owns a BM x BN rectangle of C, its "zone", and walks k in steps of BK.
//
// Built with T, BM, BN, BK, THREADS, A_ALONG_K, B_ALONG_K, and A_VEC and B_VEC, the elements in one
// load. Alpha and beta count only if SCALES is 1.

#define GEMM_PARAMETERS                                                                \
  __global const T *a, long a_offset, long a_lead, __global const T *b, long b_offset, \
      long b_lead, __global T *c, long c_offset, long c_lead, long m, long n, long k,  \
      long split_depth, int symmetric, T alpha, T beta
#define GEMM_ARGUMENTS                                                                            \
  a, a_offset, a_lead, b, b_offset, b_lead, c, c_offset, c_lead, m, n, k, split_depth, symmetric, \
      alpha, beta

// Zone rows walked together, so that work-groups that run at one time share operands in cache.
#define BAND 8

// What tells the two panels apart, as functions take it.
#define A_SIDE BM, A_ALONG_K, A_VEC
#define B_SIDE BN, B_ALONG_K, B_VEC
#define SIDE_PARAMETERS int size, bool along_k, int vec
#define SIDE_ARGUMENTS size, along_k, vec

#if A_VEC == 1
typedef T Piece;
#else
typedef JOIN(T, A_VEC) Piece;
#endif

// The loads that one work-item makes for one step of a panel with `size` lines in a zone.
#define PIECES(size, vec) ((size)*BK / (vec) / THREADS)

typedef struct {
  __global const T* start;
  long line_stride, k_stride;
  int lines;  // fewer than the zone has room for, at an edge
} Panel;

typedef struct {
  Panel a, b;
  __global T* c;
  __global T* mirror;  // the same zone reflected in the diagonal
  long c_lead;
  long row, first, depth;  // the zone's first line of A, and its stretch of k
  int diagonal;            // cell (i, j) is on or above the diagonal when i - j <= diagonal
  bool symmetric;
  T alpha, beta;
} Zone;

INLINE Panel panel_at(__global const T* data, long lead, bool along_k, long line, long k,
                      long lines) {
  Panel panel;
  panel.line_stride = along_k ? lead : 1;
  panel.k_stride = along_k ? 1 : lead;
  panel.start = data + line * panel.line_stride + k * panel.k_stride;
  panel.lines = lines;
  return panel;
}

// Grid axis 0 numbers the zones. Axis 1 numbers the splits of k, each with a C of its own.
INLINE Zone place_zone(GEMM_PARAMETERS) {
  const uint zone_rows = (m + BM - 1) / BM, per_band = BAND * (uint)((n + BN - 1) / BN);
  const uint band = (uint)GROUP_ACROSS / per_band, within = (uint)GROUP_ACROSS % per_band;
  const uint height = min((uint)BAND, zone_rows - band * BAND);
  const long row = (long)(band * BAND + within % height) * BM, col = (long)(within / height) * BN;
  const long split = GROUP_DOWN, first = split * split_depth;
  c += c_offset + split * n * c_lead;

  Zone zone;
  zone.a = panel_at(a + a_offset, a_lead, A_ALONG_K, row, first, min((long)BM, m - row));
  zone.b = panel_at(b + b_offset, b_lead, B_ALONG_K, col, first, min((long)BN, n - col));
  zone.c = c + row + col * c_lead;
  zone.mirror = c + col + row * c_lead;
  zone.c_lead = c_lead;
  zone.row = row;
  zone.first = first;
  zone.depth = min(split_depth, k - first);
  zone.diagonal = symmetric ? clamp(col - row, (long)-BN, (long)BM) : BM;
  zone.symmetric = symmetric;
  zone.alpha = alpha;
  zone.beta = SCALES ? beta : 0;
  return zone;
}

// Such a zone of a symmetric product is written by its mirror image.
INLINE bool below_diagonal(const Zone* zone) { return zone->diagonal == -BN; }

// The first step starts with zeros, so that all are whole. Every shape of kernel thus adds up a
// cell in the same order, and gives the same bits.
INLINE long steps_of(const Zone* zone) { return (zone->depth + BK - 1) / BK; }
INLINE int padding_of(const Zone* zone) { return -(int)zone->depth & BK - 1; }

// One work-item's share in bringing a panel into local memory.
typedef struct {
  __global const T* next;
  long piece_stride, step_stride;
  int line, k;          // where its first piece of a step lies
  int line_gap, k_gap;  // and how far apart its pieces are
  int inside;           // how many of them lie inside the matrix
} Feed;

INLINE Feed feed_of(const Panel* panel, int padding, SIDE_PARAMETERS) {
  const int id = get_local_id(0), lanes = (along_k ? BK : size) / vec;
  const int near = id % lanes * vec, far = id / lanes, gap = THREADS / lanes;
  Feed feed;
  feed.line = along_k ? far : near;
  feed.k = along_k ? near : far;
  feed.line_gap = along_k ? gap : 0;
  feed.k_gap = along_k ? 0 : gap;
  feed.next = panel->start + feed.line * panel->line_stride + (feed.k - padding) * panel->k_stride;
  feed.piece_stride = feed.line_gap * panel->line_stride + feed.k_gap * panel->k_stride;
  feed.step_stride = BK * panel->k_stride;
  const int left = panel->lines - feed.line;
  feed.inside = left <= 0 ? 0 : along_k ? (left + gap - 1) / gap : PIECES(size, vec);
  return feed;
}

INLINE int line_of(const Feed* feed, int piece) { return feed->line + piece * feed->line_gap; }
INLINE int k_of(const Feed* feed, int piece) { return feed->k + piece * feed->k_gap; }

// Where the next piece comes from. Each step must take all of its pieces, in order.
INLINE __global const T* next_source(Feed* feed, int piece, int pieces) {
  __global const T* source = feed->next;
  feed->next +=
      piece < pieces - 1 ? feed->piece_stride : feed->step_stride - piece * feed->piece_stride;
  return source;
}

// Most zones have all their rows, in aligned pairs, and no mirror image.
INLINE bool is_plain(const Zone* zone) {
  return zone->a.lines == BM && !zone->symmetric && zone->c_lead % 2 == 0 &&
         (size_t)zone->c % (2 * sizeof(T)) == 0;
}

INLINE bool has_cell(const Zone* zone, int i, int j, bool plain) {
  return j < zone->b.lines && (plain || (i < zone->a.lines && i - j <= zone->diagonal));
}

// What a cell is to hold. Kernels ask for all before they store any, so that the loads overlap.
INLINE T outcome(const Zone* zone, int i, int j, T sum, bool plain) {
  if (!SCALES) return sum;
  const T alpha = zone->alpha, beta = zone->beta;
  const T old = beta != 0 && has_cell(zone, i, j, plain) ? (zone->c + j * zone->c_lead)[i] : 0;
  return BLENDED(sum, old);
}

// Writes a cell of the zone, if C has it, and tells whether it was NaN.
INLINE bool store(const Zone* zone, int i, int j, T value, bool plain) {
  if (!has_cell(zone, i, j, plain)) return false;
  (zone->c + j * zone->c_lead)[i] = value;
  if (!plain && zone->symmetric && zone->beta == 0) zone->mirror[j + i * zone->c_lead] = value;
  return isnan(value);
}

INLINE bool line_has_na(const Panel* panel, int line, long depth) {
  if (line >= panel->lines) return false;
  __global const T* start = panel->start + line * panel->line_stride;
  bool found = false;
  ROLLED for (long k = 0; k < depth; k++) found |= IS_NA(T, start[k * panel->k_stride]);
  return found;
}

// Hardware need not keep NA's payload. So a zone that came out with a NaN looks for NA in its
// operands, and writes it into each cell that one reaches. `flags` has BM + BN + 1 elements.
INLINE int lines_to_test(bool stored_nan, __local int* flags) {
  __local int* any_nan = flags + BM + BN;
  if (get_local_id(0) == 0) *any_nan = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (stored_nan) atomic_or(any_nan, 1);
  barrier(CLK_LOCAL_MEM_FENCE);
  return *any_nan ? BM + BN : 0;
}

// The caller has flagged the lines of A.
INLINE void restore_na(const Zone* zone, int lines, __local int* flags) {
  ROLLED FOR_SHARE (line, BM, lines) flags[line] = line_has_na(&zone->b, line - BM, zone->depth);
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  ROLLED FOR_SHARE (cell, 0, lines > 0 ? BM * BN : 0) {
    if (flags[cell % BM] || flags[BM + cell / BM]) store(zone, cell % BM, cell / BM, NA(T), false);
  }
}
