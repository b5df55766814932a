// Makes an operand's planes. A work-item fills one chunk of each. Grid axis 1 numbers the steps.

#define CHUNK ((int)get_global_id(0) % 8)
#define LINE ((int)(get_global_id(0) / 8))

// Any order of k will do if both operands share it. In this one, 8 neighbours read runs of 16
// values together. They take one run in every `spacing`.
INLINE void take_values(T* values, OPERAND, int spacing) {
  x += offset + LINE * line_stride;
  UNROLL for (int j = 0; j < 16; j++) {
    const int k = ((int)get_global_id(1) * 8 + j / 2) * spacing * 16 + 2 * CHUNK + j % 2;
    const S stored = k < depth ? x[k * k_stride] : 0;
    values[j] = AS_T(stored);
  }
}

INLINE void put_chunk(__global uint4* planes, int plane, int lines, const uint* bytes, uint flip) {
  uint words[4] = {0};
  UNROLL for (int j = 0; j < 16; j++) words[j / 4] += bytes[j] << j % 4 * 8;
  planes += block_place(plane, lines, LINE / SIDE, get_global_size(1), get_global_id(1));
  planes[chunk_place(LINE % SIDE, CHUNK)] = (uint4)(words[0], words[1], words[2], words[3]) ^ flip;
}

// The guard's plane: a sample of the magnitudes, in `units` to a line's norm and rounded down.
// Lines that can have no error get the most, so that they never decide.
__kernel void residue_magnitudes(OPERAND, __global const int2* scales, __global uint4* plane,
                                 int spacing, float units) {
  const int size = LINE < lines ? scales[LINE].x : NO_SIZE;
  uint bytes[16];
  UNROLL for (int j = 0; j < 16; j++) bytes[j] = CHAR_MAX;
  if (size != NO_SIZE) {
    T values[16];
    take_values(values, x, offset, line_stride, k_stride, lines, depth, spacing);
    units *= exp2((float)-(size & TICKS - 1) / TICKS);
    UNROLL for (int j = 0; j < 16; j++) {
      const float magnitude = fabs((float)(values[j] * power_of_two(-(size >> 8))));
      bytes[j] = min((int)(magnitude * units), CHAR_MAX);
    }
  }
  put_chunk(plane, 0, lines, bytes, 0);
}

#define EACH_TOP_BIT 0x8080808080808080UL

// The scaled and rounded values, modulo each of the first `count` moduli. A value's digits in base
// 256 times the residues of their weights give a small number with the same residue.
__kernel void residue_planes(OPERAND, __global const int2* scales, __global uint4* planes,
                             int ticks, int count) {
  if (LINE >= lines) return;
  T values[16];
  take_values(values, x, offset, line_stride, k_stride, lines, depth, 1);
  const T factor = power_of_two(shift_of(scales[LINE], ticks));
  ulong digits[16];  // from -128 to 127
  UNROLL for (int j = 0; j < 16; j++) {
    const long whole =
        T_BYTES == 8 ? convert_long_rte(values[j] * factor) : convert_int_rte(values[j] * factor);
    digits[j] = (whole + EACH_TOP_BIT) ^ EACH_TOP_BIT;
  }
  for (int i = 0; i < count; i++) {
    const uint modulus = moduli[i], reciprocal = small_reciprocals[i];
    uint bytes[16];  // 128 more than the residues
    UNROLL for (int j = 0; j < 16; j++) {
      uint sum = dot_bytes(digits[j], low_powers[i], 128 + 1024 * modulus);
      if (T_BYTES == 8) sum = dot_bytes(digits[j] >> 32, high_powers[i], sum);
      bytes[j] = sum - modulus * mul_hi(sum, reciprocal);
    }
    put_chunk(planes, i, lines, bytes, (uint)EACH_TOP_BIT);
  }
}
