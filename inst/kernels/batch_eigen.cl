// The eigenvalues in falling order, and any vectors, of a symmetric matrix from its lower triangle,
// on batch_team.cl. It is Jacobi's method: a round turns n / 2 pairs of lines at once, and the
// pairs change as in a tournament.

// Convergence is quadratic, and takes about ten.
#define MOST_SWEEPS 40

INLINE int2 pair_in(int round, int number, int players) {
  const int p = number == 0 ? players - 1 : (round + number) % (players - 1);
  const int q = (round + players - 1 - number) % (players - 1);
  return (int2)(min(p, q), max(p, q));
}

INLINE void turn(SPACE T* x, SPACE T* y, T cosine, T sine) {
  const T first = *x, second = *y;
  *x = cosine * first - sine * second, *y = sine * first + cosine * second;
}

__kernel void batch_eigen(TEAM, __global T* values, __global T* vectors) {
  __local int turned[MOST_SWEEPS];
  DECLARE_TEAM;
  const int players = n + n % 2, cosines = 2 * n, sines = cosines + 1, norms = sines + 1;
  FOR_LANES (i, 0, n) {
    T size = 0;
    FOR_STEPS (j, 0, n) {
      W(i, j) = a[max(i, j) + min(i, j) * n], W(i, n + j) = i == j;
      size = fmax(size, fabs(W(i, j)));
    }
    W(i, norms) = size;
  }
  SYNC;
  const int exponent = tame_columns(w, n, pitch, lane, lanes, 0, n, norms);
  FOR_SHARE (sweep, 0, MOST_SWEEPS) turned[sweep] = 0;
  const T norm = one_norm(w, n, pitch, lane, lanes, norms), epsilon = JOIN(EPSILON_, T);

  for (int sweep = 0; sweep < MOST_SWEEPS; sweep++) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (sweep > 0 && turned[sweep - 1] == 0) break;
    for (int round = 0; round < players - 1; round++) {
      FOR_LANES (number, 0, players / 2) {
        const int2 pair = pair_in(round, number, players);
        const int p = pair.x, q = min(pair.y, n - 1);
        const T least = epsilon * (sqrt(fabs(W(p, p))) * sqrt(fabs(W(q, q))) + epsilon * norm);
        const bool turns = pair.y < n && fabs(W(p, q)) > least;
        const T ratio = (W(q, q) / 2 - W(p, p) / 2) / W(p, q);
        const T tangent = turns ? copysign(1 / (fabs(ratio) + hypot(ratio, (T)1)), ratio) : 0;
        W(number, cosines) = 1 / sqrt(1 + tangent * tangent);
        W(number, sines) = tangent * W(number, cosines);
        if (turns) atomic_or(turned + sweep, 1);
      }
      for (int by_rows = 0; by_rows < 2; by_rows++) {
        SYNC;
        for (int number = 0; number < players / 2; number++) {
          const int2 pair = pair_in(round, number, players);
          const T cosine = W(number, cosines), sine = W(number, sines);
          FOR_LANES (i, 0, sine == 0 ? 0 : n) {
            if (by_rows) {
              turn(&W(pair.x, i), &W(pair.y, i), cosine, sine);
              if (i == pair.x || i == pair.y) W(pair.x + pair.y - i, i) = 0;
            } else {
              turn(&W(i, pair.x), &W(i, pair.y), cosine, sine);
              if (vectors) turn(&W(i, n + pair.x), &W(i, n + pair.y), cosine, sine);
            }
          }
        }
      }
      SYNC;
    }
  }

  if (wanted != member) return;
  const bool fails = !isfinite(norm);
  FOR_LANES (j, 0, n) {
    int rank = fails ? j : 0;
    FOR_STEPS (i, 0, fails ? 0 : n) rank += W(i, i) > W(j, j) || (W(i, i) == W(j, j) && i < j);
    values[member * n + rank] = fails ? NA(T) : untamed(W(j, j), exponent);
    FOR_STEPS (i, 0, vectors ? n : 0)
      vectors[(member * n + rank) * n + i] = fails ? NA(T) : W(i, n + j);
  }
  if (lane == 0) failures[member] = fails ? NOT_FINITE : 0;
}
