// Lists the positions, from 1, at which a running count goes up.

__kernel void which(__global const int* counts, long length, __global int* positions) {
  const long cell = get_global_id(0);
  if (cell >= length) return;
  const int before = cell == 0 ? 0 : counts[cell - 1];
  if (counts[cell] > before) positions[before] = cell + 1;
}
