// Follows chain_sums.cl. A work-group is ACROSS lines by WALKERS along them by LANES, which share
// the depth. If SHARED, the weights are `walked` itself, whose row is then read once.

#define WALKERS (THREADS / ACROSS / LANES)
#define PART_OF_ROW ((DEPTH + LANES - 1) / LANES)
#define KEPT (SHARED ? PART_OF_ROW : WIDTH)  // sums in a work-item
// Those that are added across the group at a time. With lanes, more would slow long rows by a
// third.
#define MOST_IN_BATCH (LANES > 1 ? 2 : 8)
#define BATCH (WALKERS < MOST_IN_BATCH ? WALKERS : MOST_IN_BATCH)
#define PADDED (THREADS + 1)  // puts those sums in different banks

INLINE T sum_of(__local const T* values, int count, int stride) {
  T sum = 0;
  bool is_na = false;
#pragma unroll 8
  for (int i = 0; i < count; i++) {
    sum += values[i * stride];
    is_na |= IS_NA(T, values[i * stride]);
  }
  return is_na ? NA(T) : sum;
}

__kernel void chain_sums(CHAIN_PARAMETERS) {
  __local T exchanged[BATCH * PADDED], gathered[THREADS];
  const int id = get_local_id(0), walker = id / ACROSS % WALKERS, lane = id / (ACROSS * WALKERS);
  const int first = lane * PART_OF_ROW;
  const long wanted_line = GROUP_ACROSS * ACROSS + id % ACROSS, line = min(wanted_line, lines - 1);
  const long split = GROUP_DOWN;
  sums += split * lines * WIDTH;

  T mine[PART_OF_ROW], totals[KEPT + 1];  // the last is the second sum
  UNROLL for (int d = 0; d < PART_OF_ROW; d++) {
    mine[d] = first + d < DEPTH ? AT(own, line, first + d) : 0;
  }
  UNROLL for (int s = 0; s <= KEPT; s++) totals[s] = 0;
  uint are_na = 0;
  int warnings = 0;

  ROLLED for (long turn = 0; turn < turns; turn++) {
    const long wanted = (split * turns + turn) * WALKERS + walker, place = min(wanted, length - 1);
    Inputs in = load_place(line, place, lines, length, ARGUMENTS);
    T theirs[PART_OF_ROW], dot = 0;
    UNROLL for (int d = 0; d < PART_OF_ROW; d++) {
      theirs[d] = first + d < DEPTH ? AT(walked, place, first + d) : 0;
    }
    UNROLL for (int d = 0; d < PART_OF_ROW; d++) dot = fma(mine[d], theirs[d], dot);
    if (isnan(dot)) {
      UNROLL for (int d = 0; d < PART_OF_ROW; d++) {
        if (IS_NA(T, mine[d]) || IS_NA(T, theirs[d])) dot = NA(T);
      }
    }
#if LANES > 1
    exchanged[id] = dot;
    barrier(CLK_LOCAL_MEM_FENCE);
    dot = 0;
    UNROLL for (int other = 0; other < LANES; other++) {
      const T part = exchanged[other * (ACROSS * WALKERS) + id % (ACROSS * WALKERS)];
      dot = KEEPING_NA(dot, +, part);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
#endif
    in.supplied = dot;
    const VALUE both = compute(in, &warnings);
    if (wanted == place) {
      const T value = FIRST(both);
      totals[KEPT] += SECOND(both);
      are_na |= (uint)IS_NA(T, SECOND(both)) << KEPT;
      T factors[KEPT];
      UNROLL for (int s = 0; s < KEPT; s++) {
#if SHARED
        factors[s] = theirs[s];
#else
        factors[s] = WEIGHTED ? AT(weights, place, s) : 1;
#endif
        totals[s] = fma(value, factors[s], totals[s]);
      }
      // A shared weight that is missing has shown in the product.
      if (isnan(value) || (SHARED ? isnan(dot) : WEIGHTED)) {
        UNROLL for (int s = 0; s < KEPT; s++) {
          are_na |= (uint)(IS_NA(T, value) || IS_NA(T, factors[s])) << s;
        }
      }
    }
  }
  report(warnings, warning_flags);

  // Each of BATCH neighbouring walkers adds up one of their sums, and the first ones then finish.
  const int taken = walker % BATCH;
  ROLLED for (int batch = 0; batch * BATCH < KEPT + PAIRED; batch++) {
    // Constant subscripts keep the totals in registers.
    UNROLL for (int s = 0; s < KEPT + PAIRED; s++) {
      const T total = are_na >> s & 1 ? NA(T) : totals[s];
      if (s / BATCH == batch) exchanged[s % BATCH * PADDED + id] = total;
    }
    const int s = batch * BATCH + taken, column = SHARED ? first + s : s;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (s < KEPT + PAIRED) {
      gathered[id] = sum_of(exchanged + taken * PADDED + id - taken * ACROSS, BATCH, ACROSS);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    const bool is_first = s < KEPT && column < WIDTH && (SHARED || lane == 0);
    const bool is_second = PAIRED && s == KEPT && lane == 0;
    if (walker < BATCH && wanted_line == line && (is_first || is_second)) {
      __global T* sum = is_first ? &AT(sums, line, column) : second_sums + split * lines + line;
      *sum = sum_of(gathered + id, WALKERS / BATCH, BATCH * ACROSS);
    }
  }
}
