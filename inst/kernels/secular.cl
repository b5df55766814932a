// The eigensystems of matrices diag(d) + z z', for all the merges of a level of divide and conquer.
// Their values are near 1. A work-item takes one root, weight or vector.

// The columns of the two tables, as in src/linalg/merges.cpp. A merge has SIZE of the n rows from
// FIRST on. The first KEPT of them are its poles, which rise, and the rest are solved already.
enum { FIRST, SIZE, KEPT, TURNS, POLE, WEIGHT, TOP, BOTTOM, PLACE, ONE, OTHER, COSINE, SINE };
enum { ROOT, NEW_TOP, NEW_BOTTOM, ORIGIN, OFFSET, FITTED, SCALE };

#define GIVEN(column, i) given[(column)*n + (i)]
#define FOUND(column, i) found[(column)*n + (i)]

// Makes the tables start at this work-item's merge, in which it has row `own`.
#define ENTER_MERGE(own)                              \
  int own = GROUP_ACROSS * THREADS + get_local_id(0); \
  if (own >= n) return;                               \
  const int first = GIVEN(FIRST, own);                \
  given += first, found += first, own -= first;       \
  const int kept = GIVEN(KEPT, 0)

// A root is kept as its offset from the nearest pole, so that a pole less a root is accurate.
#define GAP(i, origin, offset) ((GIVEN(POLE, i) - (origin)) - (offset))

#define MOST_STEPS 100

typedef struct {
  T value, slope;
} Terms;

// The sum of z^2 / (d - root) over the poles from `far` up to `near`, which is left out.
INLINE Terms terms_of(__global const T* given, int n, int far, int near, T origin, T offset) {
  Terms sum = {0, 0};
  const int step = far < near ? 1 : -1, count = abs(near - far);
#pragma unroll 4
  for (int turn = 0; turn < count; turn++) {
    const int i = far + turn * step;
    const T ratio = GIVEN(WEIGHT, i) / GAP(i, origin, offset);
    sum.value += ratio * GIVEN(WEIGHT, i);
    sum.slope += ratio * ratio;
  }
  return sum;
}

// The zero of level - near / t + far / (span - t) between `low` and `high`, or else their middle.
INLINE T model_zero(T level, T near, T far, T span, T low, T high) {
  const T a = level * span, b = a + near + far;
  const T q = (b + copysign(sqrt(fabs(b * b - 4 * a * near)), b)) / 2;
  const T one = span * (near / q), other = q / level;
  return one >= low && one <= high ? one : other >= low && other <= high ? other : (low + high) / 2;
}

// Solves 1 + sum(z^2 / (d - root)) = 0. Each step fits two poles to the function and its slope: in
// the middle way, or with the nearest pole's true weight when that is slow (Li, 1994).
__kernel void find_roots(__global const T* given, __global T* found, int n) {
  ENTER_MERGE(j);
  if (j >= kept) return;
  const bool is_last = j == kept - 1;
  T low = 0, high = is_last ? 0 : GIVEN(POLE, j + 1) - GIVEN(POLE, j);
  for (int i = 0; i < kept && is_last; i++) high += 2 * GIVEN(WEIGHT, i) * GIVEN(WEIGHT, i);
  T offset = high / 2, span = !is_last ? high : j > 0 ? GIVEN(POLE, j - 1) - GIVEN(POLE, j) : -1;
  T before = INFINITY;
  int nearest = j;
  bool is_middle_way = true;
  for (int step = 0; step < MOST_STEPS; step++) {
    const T origin = GIVEN(POLE, nearest), square = GIVEN(WEIGHT, nearest) * GIVEN(WEIGHT, nearest);
    const Terms left = terms_of(given, n, 0, nearest, origin, offset);
    const Terms right = terms_of(given, n, kept - 1, nearest, origin, offset);
    const T rest = 1 + left.value + right.value, value = rest - square / offset;
    if (step == 0 && !is_last && value < 0) {
      nearest++, offset = -offset, low = span = -span, high = 0;
      continue;
    }
    const T size = 1 + fabs(left.value) + fabs(right.value) + fabs(square / offset);
    if (fabs(value) <= 2 * JOIN(EPSILON_, T) * size) break;
    low = value < 0 ? offset : low;
    high = value < 0 ? high : offset;
    is_middle_way ^= fabs(value) > before / 10;
    before = fabs(value);

    const T behind = span > 0 ? left.slope : right.slope,
            ahead = span > 0 ? right.slope : left.slope;
    const T near_slope = is_middle_way ? behind : 0,
            far_slope = ahead + (is_middle_way ? 0 : behind);
    const T reach = span - offset;
    T next = model_zero(rest + near_slope * offset - far_slope * reach,
                        square + near_slope * offset * offset, far_slope * reach * reach, span, low,
                        high);
    const bool has_settled = fabs(next - offset) <= 2 * JOIN(EPSILON_, T) * fabs(offset);
    if (!has_settled && (next == low || next == high)) next = (low + high) / 2;
    offset = next;
    if (has_settled) break;
  }
  FOUND(ORIGIN, j) = GIVEN(POLE, nearest);
  FOUND(OFFSET, j) = offset;
  FOUND(ROOT, j) = GIVEN(POLE, nearest) + offset;
}

// The weights for which the computed roots are exact. With them the vectors come out orthogonal
// (Gu and Eisenstat, 1994).
__kernel void fit_weights(__global const T* given, __global T* found, int n) {
  ENTER_MERGE(i);
  if (i >= kept) return;
  T product = 1;
#pragma unroll 4
  for (int j = 0; j < kept; j++) {
    const T ratio = GAP(i, FOUND(ORIGIN, j), FOUND(OFFSET, j)) / GAP(i, GIVEN(POLE, j), 0);
    product *= j == i ? 1 : ratio;
  }
  const T square = -GAP(i, FOUND(ORIGIN, i), FOUND(OFFSET, i)) * product;
  FOUND(FITTED, i) = copysign(sqrt(square), GIVEN(WEIGHT, i));
}

#define COMPONENT(i, j) (FOUND(FITTED, i) / GAP(i, FOUND(ORIGIN, j), FOUND(OFFSET, j)))

// What makes a vector's length 1, and the first and last rows of the merged vectors.
__kernel void measure_vectors(__global const T* given, __global T* found, int n) {
  ENTER_MERGE(j);
  if (j >= kept) return;
  T squares = 0, lost = 0, top = 0, bottom = 0;
#pragma unroll 4
  for (int i = 0; i < kept; i++) {
    // One square is most of the sum, and would swallow the many small ones after it.
    const T component = COMPONENT(i, j), term = fma(component, component, lost);
    const T sum = squares + term;
    lost = term - (sum - squares), squares = sum;
    top += component * GIVEN(TOP, i);
    bottom += component * GIVEN(BOTTOM, i);
  }
  const T scale = FOUND(SCALE, j) = 1 / sqrt(squares);
  FOUND(NEW_TOP, j) = top * scale;
  FOUND(NEW_BOTTOM, j) = bottom * scale;
}

// Each vector becomes a row of its merge's diagonal block of `vectors`. The rotations of the
// deflation are undone on it.
__kernel void write_vectors(__global const T* given, __global const T* found, int n,
                            __global T* vectors) {
  ENTER_MERGE(j);
  vectors += first + j + (long)first * n;
#define CELL(column, i) vectors[(long)GIVEN(column, i) * n]
  const int size = GIVEN(SIZE, 0);
#pragma unroll 4
  for (int i = 0; i < size; i++) {
    CELL(PLACE, i) = i < kept && j < kept ? COMPONENT(i, j) * FOUND(SCALE, j) : i == j;
  }
  for (int turn = GIVEN(TURNS, 0) - 1; turn >= 0; turn--) {
    const T one = CELL(ONE, turn), other = CELL(OTHER, turn);
    CELL(ONE, turn) = GIVEN(COSINE, turn) * one - GIVEN(SINE, turn) * other;
    CELL(OTHER, turn) = GIVEN(SINE, turn) * one + GIVEN(COSINE, turn) * other;
  }
}
