// Sets *outside if a float matrix has a value that two TF32 halves cannot stand for in a product:
// NaN, one so large that a product of rounded halves could overflow, or one so small that its low
// half would be subnormal.

#define SMALLEST 0x1p-102f
#define LARGEST 0x1p63f
#define LOADS 8  // kept in flight by each work-item

// Grid axis 0 runs down the columns, and axis 1 across them.
__kernel void tf32_range(__global const float* x, long offset, long lead, long rows, long cols,
                         __global int* outside) {
  const long stride = get_global_size(0);
  bool inside = true;
  for (long col = get_group_id(1); col < cols; col += get_num_groups(1)) {
    for (long first = get_global_id(0); first < rows; first += LOADS * stride) {
      float sizes[LOADS];
      UNROLL for (int e = 0; e < LOADS; e++) {
        const long row = first + e * stride;
        sizes[e] = row < rows ? fabs(x[offset + col * lead + row]) : 0;
      }
      UNROLL for (int e = 0; e < LOADS; e++) {
        inside &= sizes[e] == 0 || (sizes[e] >= SMALLEST && sizes[e] <= LARGEST);
      }
    }
  }
  if (!inside) *outside = 1;
}
