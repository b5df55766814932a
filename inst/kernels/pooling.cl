// The largest or the mean of each window, and its gradient. A work-item makes one cell.

typedef struct {
  int image, channel;
  int2 pixel;
} Cell;

INLINE Cell cell_of(const Windows* w, int2 size, long cell) {
  const int column = cell / w->images, row = column / size.y;
  return (Cell){cell % w->images, row / size.x, (int2)(row % size.x, column % size.y)};
}

// From `first` to `last`, both included, by row.
#define FOR_WINDOW(pixel, first, last)                       \
  for (int2 pixel = (first); pixel.x <= (last).x; pixel.x++) \
    for (pixel.y = (first).y; pixel.y <= (last).y; pixel.y++)

typedef struct {
  T value;
  int2 pixel;  // of the largest
} Pooled;

// The first of equals is the largest. NA is larger than NaN, and that than any number.
INLINE Pooled pool_window(const Windows* w, __global const T* x, Cell cell, int2 at, bool is_max) {
  const int2 corner = at * w->stride - w->padding;
  const int2 first = max(corner, (int2)(0)), last = min(corner + w->window, w->size) - 1;
  Pooled pooled = {is_max ? -INFINITY : 0, first};
  FOR_WINDOW (pixel, first, last) {
    const T value = x[cell_at(w, w->size, cell.image, cell.channel, pixel)], most = pooled.value;
    if (!is_max) {
      pooled.value = KEEPING_NA(pooled.value, +, value);
    } else if (isnan(most) ? IS_NA(T, value) && !IS_NA(T, most) : isnan(value) || value > most) {
      pooled.value = value;
      pooled.pixel = pixel;
    }
  }
  return pooled;
}

INLINE T per_cell(const Windows* w, T sum) {
  return KEEPING_NA(sum, /, (T)w->window.x * w->window.y);
}

__kernel void pool(__global const T* x, long x_offset, __global T* out, long count, int is_max,
                   WINDOW_PARAMETERS) {
  if (get_global_id(0) >= count) return;
  const Windows w = windows_of(WINDOW_ARGUMENTS);
  const Cell cell = cell_of(&w, w.out, get_global_id(0));
  const T value = pool_window(&w, x + x_offset, cell, cell.pixel, is_max).value;
  out[get_global_id(0)] = is_max ? value : per_cell(&w, value);
}

// Each cell gathers from the windows that hold it, so no two work-items write to one place.
__kernel void unpool(__global const T* x, long x_offset, __global const T* gradient,
                     long gradient_offset, __global T* out, long count, int is_max,
                     WINDOW_PARAMETERS) {
  if (get_global_id(0) >= count) return;
  const Windows w = windows_of(WINDOW_ARGUMENTS);
  const Cell cell = cell_of(&w, w.size, get_global_id(0));
  const int2 padded = cell.pixel + w.padding;
  const int2 first = max(padded - w.window + w.stride, (int2)(0)) / w.stride;
  const int2 last = min(padded / w.stride, w.out - 1);
  T sum = 0;
  FOR_WINDOW (at, first, last) {
    if (is_max && any(pool_window(&w, x + x_offset, cell, at, true).pixel != cell.pixel)) continue;
    const T value = gradient[gradient_offset + cell_at(&w, w.out, cell.image, cell.channel, at)];
    sum = KEEPING_NA(sum, +, value);
  }
  out[get_global_id(0)] = is_max ? sum : per_cell(&w, sum);
}
