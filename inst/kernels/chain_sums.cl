// Sums along each line of a generated expression, one of whose inputs is a product of depth DEPTH.
// That input's cell is a row of `own`, which the line has, times a row of `walked`, which the place
// along the line has. With WEIGHTED, a line has WIDTH sums, each weighted by a column of `weights`.
// If SHARED, those are `walked` itself, whose row is then read once.
//
// A work-group is ACROSS lines by WALKERS along them by LANES, which share the depth. Grid axis 1
// numbers the splits of the lines' length, each with `sums` of its own. The order of adding is
// fixed.

#define T VALUE
#define WALKERS (THREADS / ACROSS / LANES)
#define PART_OF_ROW ((DEPTH + LANES - 1) / LANES)
#define KEPT (SHARED ? PART_OF_ROW : WIDTH)  // sums in a work-item
#define BATCH (KEPT < 4 ? KEPT : 4)          // those that are added across the group at a time

__kernel void chain_sums(long lines, long length, long turns, const MATRIX(own),
                         const MATRIX(walked), const MATRIX(weights), MATRIX(sums),
                         __global int* warning_flags, PARAMETERS) {
  __local T exchanged[BATCH * THREADS];
  const int id = get_local_id(0), walker = id / ACROSS % WALKERS, lane = id / (ACROSS * WALKERS);
  const int first = lane * PART_OF_ROW;
  const long wanted_line = GROUP_ACROSS * ACROSS + id % ACROSS, line = min(wanted_line, lines - 1);
  const long split = GROUP_DOWN;
  sums += split * lines * WIDTH;

  T mine[PART_OF_ROW], totals[KEPT];
  UNROLL for (int d = 0; d < PART_OF_ROW; d++) {
    mine[d] = first + d < DEPTH ? AT(own, line, first + d) : 0;
  }
  UNROLL for (int s = 0; s < KEPT; s++) totals[s] = 0;
  uint are_na = 0;
  int warnings = 0;

  ROLLED for (long turn = 0; turn < turns; turn++) {
    const long wanted = (split * turns + turn) * WALKERS + walker, place = min(wanted, length - 1);
    const long row = OF_ROWS ? line : place, col = OF_ROWS ? place : line;
    Inputs in = load(row + col * (OF_ROWS ? lines : length), row, col, ARGUMENTS);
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
    const T value = compute(in, &warnings);
    if (wanted == place) {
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

  ROLLED for (int batch = 0; batch * BATCH < KEPT; batch++) {
    // Constant subscripts keep the totals in registers.
    UNROLL for (int s = 0; s < (KEPT + BATCH - 1) / BATCH * BATCH; s++) {
      const T total = s >= KEPT ? 0 : are_na >> s & 1 ? NA(T) : totals[s % KEPT];
      if (s / BATCH == batch) exchanged[s % BATCH * THREADS + id] = total;
    }
    ROLLED for (int gap = WALKERS / 2; gap > 0; gap /= 2) {
      barrier(CLK_LOCAL_MEM_FENCE);
      UNROLL for (int b = 0; b < BATCH; b++) {
        const int at = b * THREADS + id;
        if (walker < gap)
          exchanged[at] = KEEPING_NA(exchanged[at], +, exchanged[at + gap * ACROSS]);
      }
    }
    UNROLL for (int b = 0; b < BATCH; b++) {
      const int s = batch * BATCH + b, column = SHARED ? first + s : s;
      const bool is_mine = walker == 0 && wanted_line == line && (SHARED || lane == 0);
      if (is_mine && s < KEPT && column < WIDTH) {
        AT(sums, line, column) = exchanged[b * THREADS + id];
      }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
}
