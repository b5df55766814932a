// Adds up the `splits` dense partial results of a product that was split along k. The order is
// fixed, so results repeat exactly and a symmetric product stays symmetric.

__kernel void sum_splits(__global const T* parts, long splits, long rows, long cells, __global T* c,
                         long c_offset, long c_lead, T alpha, T beta) {
  const long cell = get_global_id(0);
  if (cell >= cells) return;
  T sum = 0;
  bool missing = false;
#pragma unroll 8
  for (long split = 0; split < splits; split++) {
    const T part = parts[split * cells + cell];
    sum += part;
    missing |= IS_NA(T, part);
  }
  c += c_offset + cell % rows + cell / rows * c_lead;
  const T old = beta != 0 ? *c : 0;
  *c = missing ? NA(T) : BLENDED(sum, old);
}
