// What the kernels that multiply planes share: their parameters, and what becomes of the
// sums. Each computes every listed zone for every plane. OUTPUT, which a stand-in reads from
// `output`, is one of:

#define RESIDUES 0  // the sums modulo the plane's modulus, a byte each
#define SUMS 1      // the sums of the only plane, whole, in the room of four planes
#define LEAST 2     // INT_MAX less each zone's least sum, into zeroed ints

#define PLANE_PARAMETERS                                                                           \
  __global const uint4 *a, __global const uint4 *b, __global uint4 *c, __global const int2 *slots, \
      int slot_count, int planes, int m, int n, int steps, int output

// One work-item's way out for the sums of one zone of one plane.
typedef struct {
  __global uint4* to;
  long plane_stride;
  uint modulus, reciprocal;
  int least, output;
} Outlet;

INLINE Outlet open_outlet(__global uint4* c, int slot_count, int plane, int slot, int output) {
  Outlet outlet;
  outlet.plane_stride = (long)slot_count * CHUNKS_IN_BLOCK;
  outlet.to = c + plane * outlet.plane_stride + (long)slot * CHUNKS_IN_BLOCK;
  outlet.modulus = moduli[plane];
  outlet.reciprocal = large_reciprocals[plane];
  outlet.least = INT_MAX;
  outlet.output = OUTPUT;
  return outlet;
}

// The 16 sums of one part of a column, as row_in_zone() orders them.
INLINE void deliver(Outlet* outlet, int column, int part, const int* sums) {
  __global uint4* to = outlet->to + column * 8 + part;
  if (outlet->output == RESIDUES) {
    uint words[4] = {0};
    UNROLL for (int e = 0; e < 16; e++) {
      const uint positive = sums[e] + (outlet->modulus << 22);
      const uint quotient = mul_hi(positive, outlet->reciprocal) >> 7;
      words[e / 4] += (positive - quotient * outlet->modulus) << e % 4 * 8;
    }
    *to = (uint4)(words[0], words[1], words[2], words[3]);
  } else if (outlet->output == SUMS) {
    UNROLL for (int e = 0; e < 4; e++) {
      to[e * outlet->plane_stride] =
          as_uint4((int4)(sums[e], sums[4 + e], sums[8 + e], sums[12 + e]));
    }
  } else {
    UNROLL for (int e = 0; e < 16; e++) outlet->least = min(outlet->least, sums[e]);
  }
}

INLINE void close_outlet(const Outlet* outlet, __global uint4* c, int slot) {
  if (outlet->output == LEAST) atomic_max((__global int*)c + slot, INT_MAX - outlet->least);
}
