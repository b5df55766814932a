// Random numbers of type T from Philox-4x32-10 (Salmon, Moraes, Dror and Shaw, 2011). A cell's
// value depends on the key and its position alone.

INLINE uint4 philox(uint4 counter, uint2 key) {
  UNROLL for (int pass = 0; pass < 10; pass++) {
    const ulong first = (ulong)0xD2511F53u * counter.x, second = (ulong)0xCD9E8D57u * counter.z;
    counter = (uint4)((uint)(second >> 32) ^ counter.y ^ key.x, (uint)second,
                      (uint)(first >> 32) ^ counter.w ^ key.y, (uint)first);
    key += (uint2)(0x9E3779B9u, 0xBB67AE85u);
  }
  return counter;
}

// The middle of one of the equal steps that T can tell apart between 0 and 1, so never either end.
INLINE T uniform(uint high, uint low) {
  const int bits = sizeof(T) == 8 ? 52 : 23;
  return ((T)(upsample(high, low) >> (64 - bits)) + (T)0.5f) / (T)(1UL << bits);
}

__kernel void draw(__global T* out, long first, long count, uint key_low, uint key_high,
                   int normal) {
  const long cell = first + get_global_id(0);
  if (cell >= first + count) return;
  const uint4 bits =
      philox((uint4)((uint)cell, (uint)(cell >> 32), 0, 0), (uint2)(key_low, key_high));
  const T u = uniform(bits.x, bits.y);
  // Box and Muller's transform.
  out[cell - first] = normal ? sqrt(-2 * log(u)) * cospi(2 * uniform(bits.z, bits.w)) : u;
}
