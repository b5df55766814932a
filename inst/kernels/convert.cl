// Copies a strided matrix of FROM into a dense one of the floating type TO, keeping NA.

__kernel void convert(__global const FROM* from, long offset, long row_stride, long col_stride,
                      __global TO* to, long rows, long count) {
  for (long cell = get_global_id(0); cell < count; cell += get_global_size(0)) {
    const FROM value = from[offset + cell % rows * row_stride + cell / rows * col_stride];
    to[cell] = IS_NA(FROM, value) ? NA(TO) : (TO)value;
  }
}
