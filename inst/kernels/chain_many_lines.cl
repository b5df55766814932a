// Follows chain_sums.cl. Each work-item has a line, and all walk together, so a work-group keeps
// TILE places of `walked` and `weights` in local memory.

#define TILE 64
#define CELLS 2  // in flight, since the steps of one wait for each other
#define EVEN(n) (((n) + 1) / 2 * 2)
#define FIRST_WEIGHT EVEN(DEPTH)
#define ROW (FIRST_WEIGHT + (WEIGHTED ? EVEN(WIDTH) : 0))

INLINE bool has_na(__local const T* values) {
  bool found = false;
  ROLLED for (int d = 0; d < DEPTH; d++) found |= IS_NA(T, values[d]);
  return found;
}

__kernel void chain_sums(CHAIN_PARAMETERS) {
  __local T tile[TILE * ROW] __attribute__((aligned(16)));
  __local uint weights_are_na;
  const long wanted_line = GROUP_ACROSS * THREADS + get_local_id(0);
  const long line = min(wanted_line, lines - 1);
  const long split = GROUP_DOWN, end = min(length, (split + 1) * turns);
  if (get_local_id(0) == 0) weights_are_na = 0;

  T mine[DEPTH], totals[WIDTH], second_total = 0;
  bool mine_has_na = false, is_na = false, second_is_na = false;
  UNROLL for (int d = 0; d < DEPTH; d++) {
    mine[d] = AT(own, line, d);
    mine_has_na |= IS_NA(T, mine[d]);
  }
  UNROLL for (int s = 0; s < WIDTH; s++) totals[s] = 0;
  int warnings = 0;

  ROLLED for (long first = split * turns; first < end; first += TILE) {
    const int count = min(end - first, (long)TILE);
    barrier(CLK_LOCAL_MEM_FENCE);
    FOR_SHARE (i, 0, TILE * DEPTH) {
      const int place = i % TILE, d = i / TILE;
      if (place < count) tile[place * ROW + d] = AT(walked, first + place, d);
    }
    FOR_SHARE (i, 0, WEIGHTED ? TILE * WIDTH : 0) {
      const int place = i % TILE, s = i / TILE;
      if (place >= count) continue;
      const T weight = tile[place * ROW + FIRST_WEIGHT + s] = AT(weights, first + place, s);
      if (IS_NA(T, weight)) atomic_or(&weights_are_na, 1u << s);
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    ROLLED for (int next = 0; next < count; next += CELLS) {
      Inputs inputs[CELLS];
      __local const T* theirs[CELLS];
      bool has_nan = false;
      UNROLL for (int c = 0; c < CELLS; c++) {
        const int place = min(next + c, count - 1);
        inputs[c] = load_place(line, first + place, lines, length, ARGUMENTS);
        theirs[c] = tile + place * ROW;
        T dot = 0;
        UNROLL for (int d = 0; d < DEPTH; d++) dot = fma(mine[d], theirs[c][d], dot);
        inputs[c].supplied = dot;
        has_nan |= isnan(dot);
      }
      if (has_nan) {
        UNROLL for (int c = 0; c < CELLS; c++) {
          if (mine_has_na || has_na(theirs[c])) inputs[c].supplied = NA(T);
        }
      }
      VALUE values[CELLS];
      UNROLL for (int c = 0; c < CELLS; c++) values[c] = compute(inputs[c], &warnings);
      UNROLL for (int c = 0; c < CELLS; c++) {
        if (next + c >= count) continue;
        is_na |= IS_NA(T, FIRST(values[c]));
        second_total += SECOND(values[c]);
        second_is_na |= IS_NA(T, SECOND(values[c]));
        UNROLL for (int s = 0; s < WIDTH; s++) {
          totals[s] = fma(FIRST(values[c]), WEIGHTED ? theirs[c][FIRST_WEIGHT + s] : 1, totals[s]);
        }
      }
    }
  }
  report(warnings, warning_flags);

  if (wanted_line != line) return;
  if (PAIRED) second_sums[split * lines + line] = second_is_na ? NA(T) : second_total;
  sums += split * lines * WIDTH;
  UNROLL for (int s = 0; s < WIDTH; s++) {
    AT(sums, line, s) = is_na || weights_are_na >> s & 1 ? NA(T) : totals[s];
  }
}
