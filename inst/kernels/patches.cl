// Makes gemm_tiled.cl a convolution, by gathering its operand A. That matrix, which is never
// stored, has a row for each "place" (an image, and a pixel of the result) and a column for each
// "tap" (a channel, and a cell of the window). With FOR_FILTER it is transposed. With FOR_DATA its
// places are the input's pixels, and it reads the gradient of the output.

// Division by multiplying, for numbers below 2^31 (Granlund and Montgomery, 1994).
typedef struct {
  uint value, multiplier, shift;
} Divisor;

INLINE Divisor divisor_of(uint value) {
  const uint shift = 32 - clz(value - 1);
  return (Divisor){value, (((1UL << shift) - value) << 32) / value + 1, shift};
}

// The quotient and the remainder.
INLINE int2 divide(uint x, Divisor by) {
  const uint quotient = (mul_hi(x, by.multiplier) + x) >> by.shift;
  return (int2)(quotient, x - quotient * by.value);
}

typedef struct {
  __global const T* batch;
  Windows w;
  Divisor images, across, taps, window_width, stride_down, stride_across;
} Patches;

INLINE Patches patches_of(__global const T* batch, Windows w) {
  return (Patches){batch,
                   w,
                   divisor_of(w.images),
                   divisor_of(FOR_DATA ? w.size.y : w.out.y),
                   divisor_of(FOR_DATA ? w.channels : w.window.x * w.window.y),
                   divisor_of(w.window.y),
                   divisor_of(w.stride.x),
                   divisor_of(w.stride.y)};
}

// Where that cell of A is. Negative for padding, which is zero.
INLINE long source_of(const Patches* p, int line, int k) {
  const Windows* w = &p->w;
  const int2 place = divide(FOR_FILTER ? k : line, p->images), at = divide(place.x, p->across);
  // The taps follow the order of the filter's memory.
  const int2 tap = divide(FOR_FILTER ? line : k, p->taps);
  const int2 within = divide(FOR_DATA ? tap.x : tap.y, p->window_width);
  int2 pixel = FOR_DATA ? at + w->padding - within : at * w->stride - w->padding + within;
  bool exists = pixel.x >= 0 && pixel.y >= 0;
  if (FOR_DATA && w->stride.x * w->stride.y != 1) {
    const int2 down = divide(pixel.x, p->stride_down), across = divide(pixel.y, p->stride_across);
    exists &= down.y == 0 && across.y == 0;
    pixel = (int2)(down.x, across.x);
  }
  const int2 size = FOR_DATA ? w->out : w->size;
  exists &= pixel.x < size.x && pixel.y < size.y;
  return exists ? cell_at(w, size, place.y, FOR_DATA ? tap.y : tap.x, pixel) : -1;
}

INLINE void gather_step(Piece* pieces, const Patches* patches, const Feed* feed, const Zone* zone,
                        int step) {
  UNROLL for (int p = 0; p < PIECES(BM, A_VEC); p++) {
    const int k = step * BK + k_of(feed, p) - padding_of(zone);
    const long source = source_of(patches, zone->row + line_of(feed, p), zone->first + max(k, 0));
    const bool exists = source >= 0 && p < feed->inside && k >= 0;
    pieces[p] = exists ? *(__global const Piece*)(patches->batch + source) : (Piece)(0);
  }
}

INLINE bool patch_has_na(const Patches* patches, const Zone* zone, int line) {
  bool found = false;
  for (int k = 0; k < zone->depth && line < zone->a.lines; k++) {
    const long source = source_of(patches, zone->row + line, zone->first + k);
    found |= source >= 0 && IS_NA(T, patches->batch[source]);
  }
  return found;
}

#define GATHER_PARAMETERS , WINDOW_PARAMETERS
#define START_GATHERING \
  const Patches patches = patches_of(a + a_offset, windows_of(WINDOW_ARGUMENTS))
#define TAKE_FIRST_OF_A gather_step(a_pieces, &patches, &a_feed, &zone, 0)
#define TAKE_NEXT_OF_A(step, more) \
  if (more) gather_step(a_pieces, &patches, &a_feed, &zone, step)
#define A_HAS_NA(line) patch_has_na(&patches, &zone, line)
