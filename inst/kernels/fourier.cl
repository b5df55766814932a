// Discrete Fourier transforms of N points, LINES of them to a work-group. LANES work-items share a
// line. They keep its points in registers, and exchange them through local memory between passes.
//
// Each pass is Stockham's: with `done` the product of the radices before it, butterfly j takes the
// points j + t * N / radix, and leaves them `done` apart, so that no reordering is left at the end.
// A longer transform is made of launches in the same way, with N for the radix.
//
// The host defines `roots`, which has those of unity for each radix in turn, and MIDDLE_PASSES.

#define THREADS (LINES * LANES)
#define FOR_POINTS(t, count) UNROLL for (int t = 0; t < (count); t++)
#define FOR_BUTTERFLIES(b, j, radix, lane) \
  UNROLL for (int b = 0, j = (lane); b < (N / (radix)-1) / LANES + 1; b++, j += LANES)
#define EXISTS(j, radix) (N / (radix) % LANES == 0 || (j) < N / (radix))
#define ROOT(k, radix) roots[(radix) * ((radix)-1) / 2 + (k) % (radix)]

INLINE T times(T a, T b) { return (T)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); }
INLINE T conjugate(T z) { return (T)(z.x, -z.y); }
INLINE T over_i(T z) { return (T)(z.y, -z.x); }

// exp(-2 pi i turns).
INLINE T root(PART turns) { return (T)(cospi(2 * turns), -sinpi(2 * turns)); }

// For a radix of 2, 4 or an odd prime, on points `gap` apart.
INLINE void plain_transform(T* x, int gap, int radix) {
  const T first = x[0];
  if (radix == 2) {
    x[0] = first + x[gap], x[gap] = first - x[gap];
  } else if (radix == 4) {
    const T a = first + x[2 * gap], b = first - x[2 * gap];
    const T c = x[gap] + x[3 * gap], d = over_i(x[gap] - x[3 * gap]);
    x[0] = a + c, x[gap] = b + d, x[2 * gap] = a - c, x[3 * gap] = b - d;
  } else {
    T sums[6], differences[6];
    FOR_POINTS (j, radix / 2) {
      sums[j] = x[(j + 1) * gap] + x[(radix - 1 - j) * gap];
      differences[j] = over_i(x[(j + 1) * gap] - x[(radix - 1 - j) * gap]);
      x[0] += sums[j];
    }
    FOR_POINTS (k, radix / 2) {
      T even = first, odd = 0;
      FOR_POINTS (j, radix / 2) {
        const T w = ROOT((j + 1) * (k + 1), radix);
        even += w.x * sums[j], odd -= w.y * differences[j];
      }
      x[(k + 1) * gap] = even + odd, x[(radix - 1 - k) * gap] = even - odd;
    }
  }
}

// Any radix up to 16 is at most two of those.
INLINE void butterfly(T* x, int radix) {
  const int down = radix % 4 == 0 ? 4 : radix % 2 == 0 ? 2 : radix % 3 == 0 ? 3 : radix;
  const int across = radix / down;
  FOR_POINTS (j, across) plain_transform(x + j, across, down);
  if (across == 1) return;
  T y[16];
  FOR_POINTS (t, radix) {
    const int k = t / across * (t % across);
    y[t] = k == 0 ? x[t] : 4 * k == radix ? over_i(x[t]) : times(x[t], ROOT(k, radix));
  }
  FOR_POINTS (i, down) plain_transform(y + i * across, 1, across);
  FOR_POINTS (t, radix) x[t] = y[t % down * across + t / down];
}

// Multiplies point t by the t-th power of a root. No power takes more than three products.
INLINE void twiddle(T* x, int radix, PART turns) {
  T low[4], high[4];
  low[1] = root(turns), high[1] = root(4 * turns);
  FOR_POINTS (e, 2)
    low[e + 2] = times(low[e + 1], low[1]), high[e + 2] = times(high[e + 1], high[1]);
  FOR_POINTS (t, radix) {
    if (t % 4 > 0) x[t] = times(x[t], low[t % 4]);
    if (t / 4 > 0) x[t] = times(x[t], high[t / 4]);
  }
}

// Neighbouring work-items take neighbouring memory: points of a line, or else lines.
typedef struct {
  int line, lane;
} Seat;

INLINE Seat seat_for(bool goes_across) {
  const int id = get_local_id(0);
  return goes_across ? (Seat){id % LINES, id / LINES} : (Seat){id / LANES, id % LANES};
}

// Points that are a power of two apart still fall in different banks.
#define BANKS (128 / (int)sizeof(PART))
INLINE uint slot(int line, int point) {
  const uint i = READS_ACROSS ? point * LINES + line : line * N + point;
  return i ^ i / BANKS % BANKS;
}

// The parts go one after the other, so that a line of 4096 fits the memory that every device has.
INLINE void exchange(T* x, __local PART* shared, int radix, int done, Seat from, int next,
                     Seat to) {
  FOR_POINTS (part, 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    FOR_BUTTERFLIES (b, j, radix, from.lane) {
      FOR_POINTS (t, radix) {
        const int point = j / done * done * radix + j % done + t * done;
        const T z = x[b * radix + t];
        if (EXISTS(j, radix)) shared[slot(from.line, point)] = part == 0 ? z.x : z.y;
      }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    FOR_BUTTERFLIES (b, j, next, to.lane) {
      FOR_POINTS (t, next) {
        const PART value = EXISTS(j, next) ? shared[slot(to.line, j + t * (N / next))] : 0;
        if (part == 0) x[b * next + t].x = value;
        if (part == 1) x[b * next + t].y = value;
      }
    }
  }
}

INLINE void pass(T* x, int radix, int done, Seat seat) {
  FOR_BUTTERFLIES (b, j, radix, seat.lane) {
    if (done > 1) twiddle(x + b * radix, radix, j % done * ((PART)1 / (done * radix)));
    butterfly(x + b * radix, radix);
  }
}

// The pass of radix `next`, after one of `radix`.
#define PASS(radix, done, next)                                                                \
  exchange(x, shared, radix, done, reading, next, done* radix* next == N ? writing : reading); \
  pass(x, next, done* radix, done* radix* next == N ? writing : reading);

// A line is part of an axis, whose points are `inner` cells apart.
typedef struct {
  long inside, part, outside;
} Line;

INLINE Line line_at(long number, long inner, long parts) {
  if (!READS_ACROSS) return (Line){0, 0, number};
  return (Line){number % inner, number / inner % parts, number / inner / parts};
}

// A power of two that brings points of this size far from both ends of the range.
INLINE PART taming(PART size) { return size > 1 ? 0x1p-64f : 0x1p64f; }

// The axis has `parts` * N points, and `done` is as above, for the launches. If it IS_PADDED, only
// so many points of it are read and written, and they are multiplied by the conjugates of `before`
// and by `after`, where those are given. The signs multiply imaginary parts, and `scale` real ones.
// `sizes` tames the input if there is a `before`, and otherwise undoes that in the output.
__kernel void fourier(__global const T* in, long offset, __global T* out, long lines, long inner,
                      long parts, long done, long in_length, long out_length,
                      __global const T* before, __global const T* after, __global const PART* sizes,
                      PART in_sign, PART scale, PART out_sign) {
  __local PART shared[(LINES * N + BANKS - 1) / BANKS * BANKS];
  const Seat reading = seat_for(READS_ACROSS), writing = seat_for(WRITES_ACROSS);
  if (!READS_ACROSS) inner = 1;
  if (!IS_SPLIT) parts = done = 1;
  T x[MOST_POINTS];

  const Line from =
      line_at(min((long)GROUP_ACROSS * LINES + reading.line, lines - 1), inner, parts);
  in += offset + from.inside + from.outside * in_length * inner;
  const PART tamed = IS_PADDED && before ? taming(sizes[from.outside]) : 1;
  FOR_BUTTERFLIES (b, j, FIRST_RADIX, reading.lane) {
    T* own = x + b * FIRST_RADIX;
    FOR_POINTS (t, FIRST_RADIX) {
      const long point = from.part + (j + t * (N / FIRST_RADIX)) * parts;
      const bool is_read = EXISTS(j, FIRST_RADIX) && (!IS_PADDED || point < in_length);
      own[t] = is_read ? in[point * inner] * (T)(1, in_sign) : 0;
      if (IS_PADDED && before && is_read) own[t] = times(own[t] * tamed, conjugate(before[point]));
    }
    if (done == 1) continue;
    const long speed = from.part % done;
    const T first = root((PART)(speed * j) / (done * N));
    twiddle(own, FIRST_RADIX, (PART)speed / (done * FIRST_RADIX));
    FOR_POINTS (t, FIRST_RADIX) own[t] = times(own[t], first);
  }

  pass(x, FIRST_RADIX, 1, reading);
  MIDDLE_PASSES

  const long number = GROUP_ACROSS * LINES + writing.line;
  const Line to = line_at(number, inner, parts);
  out += to.inside + to.outside * out_length * inner;
  if (IS_PADDED && sizes && !before && number < lines) {
    const PART unit = 1 / taming(sizes[to.outside]);
    scale *= unit, out_sign *= unit;
  }
  const long first = to.part / done * done * N + to.part % done;
  FOR_BUTTERFLIES (b, j, LAST_RADIX, writing.lane) {
    FOR_POINTS (t, LAST_RADIX) {
      const long point = first + (j + t * (N / LAST_RADIX)) * done;
      if (number >= lines || !EXISTS(j, LAST_RADIX) || (IS_PADDED && point >= out_length)) continue;
      const T z = x[b * LAST_RADIX + t];
      out[point * inner] = (IS_PADDED && after ? times(z, after[point]) : z) * (T)(scale, out_sign);
    }
  }
}
