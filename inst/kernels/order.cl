// A stable merge sort of each column of a dense matrix, with NA and NaN last, and searches in the
// result. With PLACES, each value takes its row number along.
//
// A work-group sorts a stretch of values in local memory. Each later pass merges runs in pairs, and
// gives every work-group a stretch of the output, whose sources it finds along the merge path
// (Odeh and others, 2012). Only keys and their sources move in local memory, and the values follow
// once at the end.

#define STRETCH (THREADS * PER_ITEM)

// The gaps keep work-items that read their own values side by side out of each other's banks.
#define SLOT(i) ((i) + (uint)(i) / PER_ITEM)

// Keys are integers, which no device rounds or flushes. Both zeros are one key, and so are all NaN.
#if T_BYTES == 8
#define Key long
#define LAST_KEY LONG_MAX
#else
#define Key int
#define LAST_KEY INT_MAX
#endif

INLINE Key key_of(T x, int decreasing) {
  const Key bits = JOIN(as_, Key)(x);
#if IS_REAL
  const Key size = bits & LAST_KEY;
  return size > JOIN(as_, Key)((T)INFINITY) ? LAST_KEY : (bits < 0) != decreasing ? -size : size;
#else
  return bits == NA_int ? LAST_KEY : (decreasing ? -bits : bits) - 1;
#endif
}

// How many of the first `count` keys of a merge come from its first run.
#define MERGE_PATH(taken, count, first_length, second_length, FIRST, SECOND)    \
  int taken = max(0, (count) - (second_length));                                \
  for (int high = min(count, first_length); taken < high;) {                    \
    const int probe = taken + (high - taken) / 2, opposite = (count)-1 - probe; \
    if (SECOND(opposite) < FIRST(probe))                                        \
      high = probe;                                                             \
    else                                                                        \
      taken = probe + 1;                                                        \
  }

// A work-group's stretch, and a work-item's own part of it. A source is a place in the stretch.
#define DECLARE_STRETCH                  \
  __local Key keys[SLOT(STRETCH)];       \
  __local ushort sources[SLOT(STRETCH)]; \
  Key own[PER_ITEM];                     \
  int own_sources[PER_ITEM];             \
  const int own_first = get_local_id(0) * PER_ITEM
#define FOR_OWN(e) UNROLL for (int e = 0; e < PER_ITEM; e++)

// Takes the keys that follow the first `count` in the merge of two adjacent runs of the stretch.
INLINE void merge(__local const Key* keys, Key* own, int* own_sources, int start, int middle,
                  int end, int count) {
#define IN_FIRST(i) keys[SLOT(start + (i))]
#define IN_SECOND(i) keys[SLOT(middle + (i))]
  MERGE_PATH(taken, count, middle - start, end - middle, IN_FIRST, IN_SECOND)
  int a = start + taken, b = middle + count - taken;
  Key head_a = keys[SLOT(min(a, end - 1))], head_b = keys[SLOT(min(b, end - 1))];
  FOR_OWN (e) {
    const bool takes_b = b < end && (a >= middle || head_b < head_a);
    own_sources[e] = takes_b ? b++ : a++;
    own[e] = takes_b ? head_b : head_a;
    const Key next = keys[SLOT(min(own_sources[e] + 1, end - 1))];
    head_a = takes_b ? head_a : next;
    head_b = takes_b ? next : head_b;
  }
}

// Neighbours take neighbouring values i of the stretch. Each asks for all of its own before it
// stores any, so that the loads overlap.
#define FOR_LOADS(e, i) UNROLL for (int e = 0, i = get_local_id(0); e < PER_ITEM; e++, i += THREADS)

// Where value i of this work-group's stretch lies in the matrix, or -1. Short columns share a
// stretch, each padded to `width`, a power of two.
INLINE long cell_of(int i, int width, int rows, long cols, int* row) {
  const int pieces = (rows - 1) / width + 1, lines = STRETCH / width;
  const long col = GROUP_ACROSS / pieces * lines + (i >> (31 - clz(width)));
  const uint position = (uint)(GROUP_ACROSS % pieces) * width + (i & (width - 1));
  *row = position;
  return col < cols && position < rows ? col * rows + position : -1;
}

// Without `given_places`, rows are numbered from `first_place`.
__kernel void sort_stretches(__global const T* in, long offset, __global const int* given_places,
                             int first_place, __global T* out, __global int* out_places, int rows,
                             long cols, int width, int decreasing) {
  DECLARE_STRETCH;
  T values[PER_ITEM];
  int row;
  FOR_LOADS (e, i) {
    const long cell = cell_of(i, width, rows, cols, &row);
    values[e] = cell < 0 ? NA(T) : in[offset + cell];
  }
  FOR_LOADS (e, i) keys[SLOT(i)] = key_of(values[e], decreasing);
  barrier(CLK_LOCAL_MEM_FENCE);
  FOR_OWN (e) own[e] = keys[SLOT(own_first + e)], own_sources[e] = own_first + e;
  // Exchanging neighbours alone keeps ties in order.
  FOR_OWN (pass) {
    UNROLL for (int e = pass % 2; e + 1 < PER_ITEM; e += 2) {
      const bool swaps = own[e + 1] < own[e];
      const Key key = own[e];
      const int source = own_sources[e];
      own[e] = swaps ? own[e + 1] : key;
      own[e + 1] = swaps ? key : own[e + 1];
      own_sources[e] = swaps ? own_sources[e + 1] : source;
      own_sources[e + 1] = swaps ? source : own_sources[e + 1];
    }
  }
  for (int run = PER_ITEM;; run *= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    FOR_OWN (e) keys[SLOT(own_first + e)] = own[e], sources[SLOT(own_first + e)] = own_sources[e];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (run >= width) break;
    const int start = own_first & -(2 * run);
    merge(keys, own, own_sources, start, start + run, start + 2 * run, own_first - start);
    FOR_OWN (e) own_sources[e] = sources[SLOT(own_sources[e])];
  }
  FOR_LOADS (e, i) {
    const long cell = cell_of(i, width, rows, cols, &row);
    if (cell < 0) continue;
    const int shift = sources[SLOT(i)] - i;
    out[cell] = in[offset + cell + shift];
    if (PLACES)
      out_places[cell] = given_places ? given_places[cell + shift] : first_place + row + shift;
  }
}

// The pair of runs that a stretch of a pass's output comes from.
typedef struct {
  long start;                       // in the matrix
  int first_length, second_length;  // of the runs
  int done;                         // the output before the stretch
} Pair;

INLINE Pair pair_of(long stretch, int rows, long run) {
  const int pieces = (rows - 1) / STRETCH + 1;
  const long row = stretch % pieces * STRETCH, start = row & -(2 * run), rest = rows - start;
  return (Pair){stretch / pieces * rows + start, min(rest, run), clamp(rest - run, 0L, run),
                row - start};
}

__kernel void find_paths(long stretches, __global const T* in, __global int* paths, int rows,
                         long run, int decreasing) {
  if (get_global_id(0) >= stretches) return;
  const Pair pair = pair_of(get_global_id(0), rows, run);
#define FIRST_RUN(i) key_of(in[pair.start + (i)], decreasing)
#define SECOND_RUN(i) FIRST_RUN(pair.first_length + (i))
  MERGE_PATH(taken, pair.done, pair.first_length, pair.second_length, FIRST_RUN, SECOND_RUN)
  paths[get_global_id(0)] = taken;
}

__kernel void merge_stretches(__global const T* in, __global const int* in_places,
                              __global const int* paths, __global T* out, __global int* out_places,
                              int rows, long run, int decreasing) {
  DECLARE_STRETCH;
  const Pair pair = pair_of(GROUP_ACROSS, rows, run);
  const int rest = pair.first_length + pair.second_length - pair.done, count = min(rest, STRETCH);
  const int taken = paths[GROUP_ACROSS];
  const int middle = (rest > STRETCH ? paths[GROUP_ACROSS + 1] : pair.first_length) - taken;
  in += pair.start + taken;
  const int gap = pair.first_length + pair.done - 2 * taken - middle;
#define SOURCE(i) ((i) < middle ? (i) : (i) + gap)
  T values[PER_ITEM];
  FOR_LOADS (e, i) values[e] = i < count ? in[SOURCE(i)] : NA(T);
  FOR_LOADS (e, i) keys[SLOT(i)] = key_of(values[e], decreasing);
  barrier(CLK_LOCAL_MEM_FENCE);
  merge(keys, own, own_sources, 0, middle, STRETCH, own_first);
  FOR_OWN (e) sources[SLOT(own_first + e)] = own_sources[e];
  barrier(CLK_LOCAL_MEM_FENCE);
  FOR_LOADS (e, i) {
    const int source = SOURCE(sources[SLOT(min(i, count - 1))]);
    values[e] = in[source];
    if (PLACES) own_sources[e] = in_places[pair.start + taken + source];
  }
  FOR_LOADS (e, i) {
    if (i >= count) continue;
    out[pair.start + pair.done + i] = values[e];
    if (PLACES) out_places[pair.start + pair.done + i] = own_sources[e];
  }
}

// How many values of its column of `sorted` come before each query, or with `ties` not after it.
// Any counts from `earlier` parts of those columns are added.
__kernel void count_preceding(long count, __global const T* queries, long query_offset, long rows,
                              __global const T* sorted, long sorted_offset, int length, int ties,
                              __global const int* earlier, __global int* out) {
  const long cell = get_global_id(0);
  if (cell >= count) return;
  const Key wanted = key_of(queries[query_offset + cell], false);
  sorted += sorted_offset + cell / rows * length;
  int low = 0;
  for (int high = length; low < high;) {
    const int probe = low + (high - low) / 2;
    const Key key = key_of(sorted[probe], false);
    if (key < wanted || (ties && key == wanted))
      low = probe + 1;
    else
      high = probe;
  }
  out[cell] = low + (earlier ? earlier[cell] : 0);
}
