// A sparse matrix times a dense one.
//
// Walking the matrix takes a step for each entry and one to end each row. That path is cut into
// pieces of equal length, so that each has the same work whatever the rows are like (Merrill and
// Garland, 2016). A piece writes the rows that end in it, and leaves a carry for one that goes on.

typedef struct {
  int row, entry;
} Cut;

// A cut in a row of up to `slack` entries moves back to its start. The flag tells if any other is.
__kernel void cut_path(long count, __global const int* starts, int rows, int length, int slack,
                       __global Cut* cuts, __global int* splits_rows) {
  ITEM(piece);
  const long step = (long)piece * length;
  int row = 0;
  for (int high = rows; row < high;) {
    const int middle = high - (high - row) / 2;
    if ((long)starts[middle] + middle <= step)
      row = middle;
    else
      high = middle - 1;
  }
  const bool splits = row < rows && starts[row + 1] - starts[row] > slack;
  cuts[piece] = (Cut){row, splits ? step - row : starts[row]};
  if (splits) atomic_or(splits_rows, 1);
}

#define PRODUCT_PARAMETERS                                                                       \
  long count, __global const Cut *cuts, __global const int *starts, __global const int *columns, \
      __global const T *values, MATRIX(x), MATRIX(y), long cols, __global T *carries

#define BUNDLE 16

// Long stretches are added a bundle at a time.
INLINE T sum_terms(__local const T* terms, __local const T* bundles, int first, int end) {
  T sum = 0;
  for (int i = first; i < end;) {
    const bool is_bundle = i % BUNDLE == 0 && i + BUNDLE <= end;
    sum += is_bundle ? bundles[i / BUNDLE] : terms[i];
    i += is_bundle ? BUNDLE : 1;
  }
  for (int i = first; isnan(sum) && i < end; i++) sum = KEEPING_NA(sum, +, terms[i]);
  return sum;
}

// A work-group takes a piece, with up to LOADS entries for each work-item. Without x, it is ones.
__kernel void csr_times_vector(PRODUCT_PARAMETERS) {
  __local T terms[LOADS * THREADS], bundles[LOADS * THREADS / BUNDLE + 1];
  const int id = get_local_id(0), piece = get_group_id(0);
  const Cut from = cuts[piece], to = cuts[piece + 1];
  const int entries = to.entry - from.entry;
  int places[LOADS];
  T own[LOADS], factors[LOADS];
  UNROLL for (int e = 0, i = id; e < LOADS; e++, i += THREADS) {
    places[e] = x && i < entries ? columns[from.entry + i] : -1;
    own[e] = i < entries ? values[from.entry + i] : 0;
  }
  UNROLL for (int e = 0; e < LOADS; e++) factors[e] = places[e] < 0 ? 1 : AT(x, places[e], 0);
  UNROLL for (int e = 0; e < LOADS; e++) terms[e * THREADS + id] =
      KEEPING_NA(own[e], *, factors[e]);
  barrier(CLK_LOCAL_MEM_FENCE);
  // Each starts at a different place, and so in a different bank.
  FOR_SHARE (b, 0, entries / BUNDLE) {
    T sum = 0;
    UNROLL for (uint i = 0; i < BUNDLE; i++) sum += terms[(b * BUNDLE + b % BUNDLE) ^ i];
    bundles[b] = sum;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  FOR_SHARE (i, 0, to.row - from.row + 1) {
    const int row = from.row + i, first = max(starts[row] - from.entry, 0);
    if (row < to.row)
      AT(y, row, 0) = sum_terms(terms, bundles, first, starts[row + 1] - from.entry);
    else if (carries)
      carries[piece] = sum_terms(terms, bundles, first, entries);
  }
}

// A team of `lanes` neighbours takes a piece, and WIDTH columns each. Axis 1 has further columns.
__kernel void csr_times_matrix(PRODUCT_PARAMETERS, int lanes) {
  const long piece = get_global_id(0) / lanes;
  const long col = GROUP_DOWN * lanes * WIDTH + get_global_id(0) % lanes;
  if (piece >= count || col >= cols) return;
#define FOR_COLS(c, j) UNROLL for (long c = 0, j = col; c < WIDTH; c++, j += lanes) if (j < cols)
  const Cut from = cuts[piece], to = cuts[piece + 1];
  for (int row = from.row, first = from.entry; row < to.row + (carries != 0); row++) {
    const int end = row < to.row ? starts[row + 1] : to.entry;
    T sums[WIDTH] = {0};
    for (int entry = first; entry < end; entry += min(LOADS, end - entry)) {
      T own[LOADS], factors[LOADS][WIDTH];
      UNROLL for (int e = 0; e < LOADS; e++) {
        const bool exists = e < end - entry;
        const int place = exists ? columns[entry + e] : 0;
        own[e] = exists ? values[entry + e] : 0;
        FOR_COLS (c, j) factors[e][c] = exists ? AT(x, place, j) : 0;
      }
      UNROLL for (int e = 0; e < LOADS; e++) FOR_COLS (c, j) sums[c] += own[e] * factors[e][c];
    }
    FOR_COLS (c, j) {
      for (int entry = first; isnan(sums[c]) && entry < end; entry++) {
        if (IS_NA(T, values[entry]) || IS_NA(T, AT(x, columns[entry], j))) sums[c] = NA(T);
      }
      if (row < to.row)
        AT(y, row, j) = sums[c];
      else if (end > first)
        carries[piece * cols + j] = sums[c];
    }
    first = end;
  }
}

// Adds to each row that ends in a later piece than it began in. A work-item takes a piece's column.
__kernel void add_carries(long count, __global const Cut* cuts, __global const int* starts,
                          int length, __global const T* carries, MATRIX(y), long cols) {
  if (get_global_id(0) >= count) return;
  const long piece = get_global_id(0) / cols, col = get_global_id(0) % cols;
  const Cut from = cuts[piece];
  if (from.entry == starts[from.row] || cuts[piece + 1].row == from.row) return;
  T sum = 0;
  const long began = ((long)starts[from.row] + from.row) / length;
  _Pragma("unroll 8") for (long earlier = began; earlier < piece; earlier++) {
    sum = KEEPING_NA(sum, +, carries[earlier * cols + col]);
  }
  AT(y, from.row, col) = KEEPING_NA(sum, +, AT(y, from.row, col));
}
