// Random bits from Philox-4x32-10 (Salmon, Moraes, Dror and Shaw, 2011), and the draws that need
// no rejection. A `stream` is a cell's position and the key, on which its value alone depends.

#ifndef HAS_PHILOX
#define HAS_PHILOX

// The stream's bits for a turn.
INLINE uint4 philox(uint4 stream, uint turn) {
  uint4 counter = (uint4)(stream.x, stream.y, turn, 0);
  uint2 key = stream.zw;
  UNROLL for (int pass = 0; pass < 10; pass++) {
    const ulong first = (ulong)0xD2511F53u * counter.x, second = (ulong)0xCD9E8D57u * counter.z;
    counter = (uint4)((uint)(second >> 32) ^ counter.y ^ key.x, (uint)second,
                      (uint)(first >> 32) ^ counter.w ^ key.y, (uint)first);
    key += (uint2)(0x9E3779B9u, 0xBB67AE85u);
  }
  return counter;
}

// From 1 to n. With 64 bits, no number is favoured by more than n / 2^64.
INLINE int draw_position(uint4 stream, int n) {
  const uint4 bits = philox(stream, 0);
  return (((ulong)bits.x * n + ((ulong)bits.y * n >> 32)) >> 32) + 1;
}

#endif
