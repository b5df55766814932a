// Adds up the `splits` dense partial results of a product that was split along k. Each cell has
// `lanes` work-items. The order is fixed, so results repeat exactly and a symmetric product stays
// symmetric.

__kernel void sum_splits(__global const T* parts, long splits, int lanes, long rows, long cells,
                         __global T* c, long c_offset, long c_lead, T alpha, T beta) {
  __local T sums[THREADS];
  const int id = get_local_id(0), width = THREADS / lanes;
  const long cell = get_group_id(0) * width + id % width;
  T sum = 0;
  bool missing = false;
#pragma unroll 8
  for (long split = cell < cells ? id / width : splits; split < splits; split += lanes) {
    const T part = parts[split * cells + cell];
    sum += part;
    missing |= IS_NA(T, part);
  }
  sums[id] = missing ? NA(T) : sum;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (id >= width || cell >= cells) return;
  ROLLED for (int other = id + width; other < THREADS; other += width) {
    sum += sums[other];
    missing |= IS_NA(T, sums[other]);
  }
  c += c_offset + cell % rows + cell / rows * c_lead;
  const T old = beta != 0 ? *c : 0;
  *c = missing ? NA(T) : BLENDED(sum, old);
}
