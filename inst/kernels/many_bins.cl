// Sizes of bins that are too many for each work-item to have its own, or with WORDS of 4 the sums
// of doubles in them. A work-group takes a stretch of the values and a range of the bins, and
// leaves its totals in a column of `parts`.
//
// It adds with atomics, so it adds whole numbers, whose sum does not depend on the order. A double
// is a whole number of 128 bits in units that follow from the `greatest` magnitude. If one is too
// small for that, or is not finite, the work-group's sums are NaN.

#define LOADS 8  // kept in flight by each work-item
#define BINS (LOCAL_WORDS / WORDS)

#if WORDS > 1

// How far up the greatest value's significand lies. The 20 bits above it take the carries.
#define TOP_SHIFT 54

// Biased, and for a subnormal number that of its units.
INLINE int exponent_of(double x) { return max((int)(as_ulong(x) >> 52) & 0x7ff, 1); }

INLINE ulong2 negated(ulong2 x) { return (ulong2)(-x.x, ~x.y + (x.x == 0)); }

// False if it has lost bits.
INLINE bool add_exactly(__local uint* total, double x, int top_exponent) {
  const ulong hidden = (as_ulong(x) << 1 >> 53 != 0 ? 1UL : 0UL) << 52;
  const ulong significand = as_ulong(x) << 12 >> 12 | hidden;
  const int shift = exponent_of(x) - top_exponent + TOP_SHIFT;
  const int down = clamp(-shift, 0, 63), up = max(shift, 0);
  const ulong kept = significand >> down;
  ulong2 whole = (ulong2)(kept << up, kept >> 1 >> (63 - up));
  if (as_long(x) < 0) whole = negated(whole);
  const uint words[WORDS] = {whole.x, whole.x >> 32, whole.y, whole.y >> 32};
  uint carry = 0;
  UNROLL for (int w = 0; w < WORDS; w++) {
    const uint term = words[w] + carry;
    carry = term < carry;
    if (term != 0) carry = atomic_add(total + w * BINS, term) + term < term;
  }
  return kept << down == significand;
}

INLINE double rounded(__local const uint* total, int top_exponent) {
  ulong2 whole =
      (ulong2)(upsample(total[BINS], total[0]), upsample(total[3 * BINS], total[2 * BINS]));
  const bool is_negative = (long)whole.y < 0;
  if (is_negative) whole = negated(whole);
  const double size = ldexp(0x1p64 * whole.y + whole.x, top_exponent - 1075 - TOP_SHIFT);
  return is_negative ? -size : size;
}

#endif

__kernel __attribute__((reqd_work_group_size(THREADS, 1, 1))) void total_bins(
    __global T* parts, MATRIX(x), __global const T* greatest, __global const int* bins,
    long bins_offset, long bins_stride, long rows, int stretch, int count) {
  __local uint totals[LOCAL_WORDS];
  __local int is_spoilt;
  const int ranges = (count + BINS - 1) / BINS, part = get_group_id(0) / ranges;
  const int first_bin = get_group_id(0) % ranges * BINS, own_bins = min(count - first_bin, BINS);
  const long first = (long)part * stretch;
  const int length = min(rows - first, (long)stretch);
  bins += bins_offset + first * bins_stride;
  FOR_SHARE (i, 0, LOCAL_WORDS) totals[i] = 0;
#if WORDS > 1
  const int top_exponent = exponent_of(*greatest);
  if (get_local_id(0) == 0) is_spoilt = !isfinite(*greatest);
#endif
  barrier(CLK_LOCAL_MEM_FENCE);

  ROLLED for (int row = get_local_id(0); row < length; row += LOADS * THREADS) {
    uint own[LOADS];
    T values[LOADS];
    UNROLL for (int e = 0, i = row; e < LOADS; e++, i += THREADS) {
      own[e] = (i < length ? (uint)bins[i * bins_stride] : 0) - 1 - first_bin;
      if (WORDS > 1) values[e] = i < length ? AT(x, first + i, 0) : 0;
    }
    UNROLL for (int e = 0; e < LOADS; e++) {
      if (own[e] >= own_bins) continue;
#if WORDS > 1
      if (!add_exactly(totals + own[e], values[e], top_exponent)) atomic_or(&is_spoilt, 1);
#else
      atomic_inc(totals + own[e]);
#endif
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE);

  parts += (long)part * count + first_bin;
#if WORDS > 1
  FOR_SHARE (bin, 0, own_bins) parts[bin] = is_spoilt ? NAN : rounded(totals + bin, top_exponent);
#else
  FOR_SHARE (bin, 0, own_bins) parts[bin] = totals[bin];
#endif
}
