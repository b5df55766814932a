// Searching, gathering and scattering by integer vectors.

__kernel void count_below(long count, __global const int* sorted, int length,
                          __global const int* queries, __global int* out) {
  ITEM(i);
  out[i] = first_reaching(sorted, 0, length, queries[i]);
}

__kernel void take(long count, __global const T* from, __global const int* positions,
                   __global T* out) {
  ITEM(i);
  out[i] = from[positions[i]];
}

__kernel void put(long count, __global const T* from, __global const int* positions,
                  __global T* out) {
  ITEM(i);
  out[positions[i]] = from[i];
}
