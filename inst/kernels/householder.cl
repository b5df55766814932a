// One column of the Householder QR of a panel of up to SIDE columns, in LINPACK's storage.
//
// Work-groups cannot wait for each other, so each column is a launch. Launch k applies column k's
// reflector, and gathers what the next one needs: the products of column k + 1 with the later ones
// below its diagonal, one of `notes` from each work-group, and then its row of the panel.
// Launches alternate between two such tables. Launch -1 only gathers.

#define LANES (THREADS < 32 ? THREADS : 32)
#define TEAMS (THREADS / LANES)
#define OWN_COLS (SIDE / TEAMS)
#define FOR_OWN_COLS(c, j) UNROLL for (int c = 0, j = team; c < OWN_COLS; c++, j += TEAMS)

// Adds up each column's sums over the lanes.
INLINE void add_lanes(const T* sums, __local T* shares, __local T* totals) {
  const int lane = get_local_id(0) % LANES, team = get_local_id(0) / LANES;
  FOR_OWN_COLS (c, j) shares[j * (LANES + 1) + lane] = sums[c];
  SYNC;
  FOR_SHARE (j, 0, SIDE) {
    T parts[4] = {0};
    UNROLL for (int e = 0; e < LANES; e++) parts[e % 4] += shares[j * (LANES + 1) + e];
    totals[j] = (parts[0] + parts[1]) + (parts[2] + parts[3]);
  }
  SYNC;
}

// What a work-item needs of one row: its own columns, and columns k and k + 1.
typedef struct {
  T own[OWN_COLS], current, next;
} Row;

INLINE Row row_at(__global const T* cells, long lead, bool exists, int cols, int k) {
  const int team = get_local_id(0) / LANES;
  Row row;
  FOR_OWN_COLS (c, j) row.own[c] = exists && j > k && j < cols ? cells[j * lead] : 0;
  row.current = exists && k >= 0 ? cells[k * lead] : 0;
  row.next = exists && k + 1 < cols ? cells[(k + 1) * lead] : 0;
  return row;
}

// Without the hint, the vectoriser of Intel's CPU runtime makes a kernel that never ends.
__kernel __attribute__((vec_type_hint(float4))) void householder(__global T* a, long offset,
                                                                 long lead, long rows, int cols,
                                                                 int k, __global T* notes,
                                                                 __global T* leading, long first) {
  __local T shares[SIDE * (LANES + 1)], products[SIDE];
  const int lane = get_local_id(0) % LANES, team = get_local_id(0) / LANES;
  const int groups = get_num_groups(0), group = get_group_id(0);
  __global const T* given = notes + (k & 1) * (groups + 1) * SIDE;
  __global T* gathered = notes + (~k & 1) * (groups + 1) * SIDE;
  const long start = group * LANES + lane, step = groups * LANES;
  a += offset;

  // A launch lasts a few trips to memory, so all that can be is asked for at once.
  const Row top = row_at(given + groups * SIDE, 1, k >= 0, cols, k);
  Row coming = row_at(a + start, lead, start < rows, cols, k);
  T sums[OWN_COLS] = {0}, multiples[OWN_COLS];
  _Pragma("unroll 4") for (int other = lane; other < groups && k >= 0; other += LANES) {
    FOR_OWN_COLS (c, j) sums[c] += given[j * groups + other];
  }
  add_lanes(sums, shares, products);
  // The last row needs no reflector.
  const T norm = k < 0 || k == rows - 1 ? 0 : signed_norm(top.current, products[k]);
  const T inverse = norm == 0 ? 0 : 1 / norm, head = norm == 0 ? 0 : 1 + top.current * inverse;
  const T weight = inverse / head;
#define MULTIPLE(first, j) (norm == 0 || (j) >= cols ? 0 : -(first)-products[j] * weight)
  FOR_OWN_COLS (c, j) multiples[c] = j > k ? MULTIPLE(top.own[c], j) : 0, sums[c] = 0;
  const T next_multiple = MULTIPLE(top.next, k + 1);

  // Every team reads columns k and k + 1, so they change only after the barriers.
  for (long i = start; i < rows && k + 1 < cols; i += step) {
    const Row row = coming;
    coming = row_at(a + i + step, lead, i + step < rows, cols, k);
    if (i < k) continue;
    const T u = i == k ? head : row.current * inverse;
    const T next = fma(next_multiple, u, row.next);
    FOR_OWN_COLS (c, j) {
      const T value = fma(multiples[c], u, row.own[c]);
      if (j > k + 1 && j < cols) a[i + j * lead] = value;
      if (i == k + 1) gathered[groups * SIDE + j] = value;
      if (i > k + 1) sums[c] += next * value;
    }
  }
  add_lanes(sums, shares, products);
  FOR_SHARE (j, 0, SIDE) gathered[j * groups + group] = products[j];
  for (long i = start + team * step; i < rows && k >= 0; i += TEAMS * step) {
    if (i < k) continue;
    const T u = i == k ? head : a[i + k * lead] * inverse;
    if (k + 1 < cols) a[i + (k + 1) * lead] = fma(next_multiple, u, a[i + (k + 1) * lead]);
    if (i > k || norm != 0) a[i + k * lead] = i > k ? u : -norm;
    if (i == k) leading[first + k] = head;
  }
}
