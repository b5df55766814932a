// Opens the kernels that have a work-item for each element of a vector.

// For a kernel whose first parameter, `count`, is how many work-items have work.
#define ITEM(i)                          \
  if (get_global_id(0) >= count) return; \
  const int i = get_global_id(0)

// The first position from `low` up to `high` whose value is not below `value`.
INLINE int first_reaching(__global const int* sorted, int low, int high, long value) {
  while (low < high) {
    const int middle = low + (high - low) / 2;
    if (sorted[middle] < value)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}
