// Turns the planes of residues into cells of C, by the Chinese remainder theorem. COUNT, which a
// stand-in reads from `count`, is the number of moduli. The host gives tables for each. If it is 0,
// four planes hold the sums themselves.

#define MOST_MODULI 16
#define PLANES (COUNT == 0 ? 4 : COUNT)
#define LIMBS (COUNT <= 8 ? 2 : 4)

// The lowest bit stands for all that are dropped, so that converting the rest rounds only once.
INLINE T rounded(long high, ulong low) {
  if (high == (long)low >> 63) return (long)low;
  const int dropped = 65 - clz(high ^ high >> 63);
  const long kept = high << (64 - dropped) | low >> dropped | (low << (64 - dropped) != 0);
  return (T)kept * power_of_two(dropped);
}

// The sum of residue times weight, less the nearest multiple of the moduli's product.
INLINE T value_of(const uint* words, int byte, int count) {
  if (COUNT == 0) return (int)words[byte];
  const int first = COUNT * (COUNT - 1) / 2;
  ulong limbs[4] = {0};
  uint multiple = 1 << 19;  // with 20 bits of fraction
  UNROLL for (int i = 0; i < COUNT; i++) {
    const uint residue = words[i] >> 8 * byte & 255;
    multiple += residue * fractions[first + i];
    UNROLL for (int l = 0; l < LIMBS; l++) limbs[l] +=
        (ulong)residue * weights[4 * (first + i) + l];
  }
  UNROLL for (int l = 0; l < LIMBS; l++) {
    limbs[l] +=
        (ulong)(multiple >> 20) * minus_products[4 * COUNT + l] + (l > 0 ? limbs[l - 1] >> 32 : 0);
  }
  const ulong low = upsample((uint)limbs[1], (uint)limbs[0]);
  return LIMBS == 2 ? (T)(long)low : rounded(upsample((int)limbs[3], (uint)limbs[2]), low);
}

#define WORDS_IN_ZONE (SIDE * SIDE / 4)

// A work-item has the four cells of one word.
__kernel void residue_rebuild(__global const uint* planes, __global const int2* slots,
                              int slot_count, __global const int2* a_scales, int a_ticks,
                              __global const int2* b_scales, int b_ticks, __global T* c,
                              long c_offset, long c_lead, int m, int n, int count, T alpha,
                              T beta) {
  const long word = get_global_id(0);
  const int2 blocks = slots[word / WORDS_IN_ZONE];
  const int col = blocks.y * SIDE + word / 32 % SIDE;
  const int first_row = blocks.x * SIDE + row_in_zone(word / 4 % 8, word % 4, 0);
  if (is_filler(blocks) || col >= n || first_row >= m) return;
  uint words[MOST_MODULI];
  UNROLL for (int i = 0; i < PLANES; i++) words[i] =
      planes[(long)i * slot_count * WORDS_IN_ZONE + word];
  const int b_shift = shift_of(b_scales[col], b_ticks);
  c += c_offset + col * c_lead;
  UNROLL for (int byte = 0; byte < 4; byte++) {
    const int row = first_row + row_in_zone(0, 0, byte);
    if (row >= m) break;
    const T sum =
        value_of(words, byte, count) * power_of_two(-shift_of(a_scales[row], a_ticks) - b_shift);
    const T old = SCALES && beta != 0 ? c[row] : 0;
    c[row] = SCALES ? BLENDED(sum, old) : sum;
  }
}
