// Uniform and normal numbers of the floating type T, on philox.cl.

// The middle of one of the equal steps that T can tell apart between 0 and 1, so never either end.
INLINE T TYPED(uniform)(uint2 bits) {
  const int digits = sizeof(T) == 8 ? 52 : 23;
  return ((T)(upsample(bits.x, bits.y) >> (64 - digits)) + (T)0.5f) / (T)(1UL << digits);
}

// Box and Muller's transform.
INLINE T TYPED(gaussian)(uint4 bits) {
  return sqrt(-2 * log(TYPED(uniform)(bits.xy))) * cospi(2 * TYPED(uniform)(bits.zw));
}

INLINE T TYPED(draw_uniform)(uint4 stream, T least, T most) {
  if (!isfinite(least) || !isfinite(most) || most < least) return NAN;
  const T u = TYPED(uniform)(philox(stream, 0).xy);
  return isinf(most - least) ? least * (1 - u) + most * u : least + (most - least) * u;
}

INLINE T TYPED(draw_normal)(uint4 stream, T mean, T sd) {
  return sd < 0 || isinf(sd) ? NAN : mean + sd * TYPED(gaussian)(philox(stream, 0));
}

INLINE T TYPED(draw_exponential)(uint4 stream, T scale) {
  return scale < 0 || isinf(scale) ? NAN : -scale * log(TYPED(uniform)(philox(stream, 0).xy));
}
