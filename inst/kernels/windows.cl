// Opens the kernels that slide a window over images. A batch has an image to a row, so neighbours
// in memory are the same pixel of different images.

#define WINDOW_PARAMETERS                                                                       \
  int images, int channels, int height, int width, int window_height, int window_width,         \
      int stride_down, int stride_across, int padding_down, int padding_across, int out_height, \
      int out_width
#define WINDOW_ARGUMENTS                                                                    \
  images, channels, height, width, window_height, window_width, stride_down, stride_across, \
      padding_down, padding_across, out_height, out_width

// As Windows in src/nn/windows.h. Each pair is down and across.
typedef struct {
  int images, channels;
  int2 size, window, stride, padding, out;
} Windows;

INLINE Windows windows_of(WINDOW_PARAMETERS) {
  return (Windows){images,
                   channels,
                   (int2)(height, width),
                   (int2)(window_height, window_width),
                   (int2)(stride_down, stride_across),
                   (int2)(padding_down, padding_across),
                   (int2)(out_height, out_width)};
}

// In a batch whose images have this size.
INLINE long cell_at(const Windows* w, int2 size, int image, int channel, int2 pixel) {
  return image + (long)w->images * ((channel * size.x + pixel.x) * size.y + pixel.y);
}
