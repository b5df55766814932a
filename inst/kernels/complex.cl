// Functions of complex numbers of the type T. The inverse ones follow Kahan, "Branch cuts for
// complex elementary functions" (1987), but take the side of a cut that base R does.

INLINE bool TYPED(is_nan)(PART x) { return isnan(x) && !IS_NA(PART, x); }

INLINE T TYPED(times_i)(T z) { return (T)(-z.y, z.x); }
INLINE T TYPED(over_i)(T z) { return (T)(z.y, -z.x); }

// The direction of an infinite number, and a finite one as it is.
INLINE T TYPED(direction)(T z) {
  if (!isinf(z.x) && !isinf(z.y)) return z;
  return (T)(isinf(z.x) ? sign(z.x) : 0, isinf(z.y) ? sign(z.y) : 0);
}

INLINE T TYPED(plain_product)(T a, T b) {
  return (T)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}

// As in C, infinity times anything but 0 has an infinite part.
INLINE T TYPED(times)(T a, T b) {
  const T z = TYPED(plain_product)(a, b);
  if (!isnan(z.x) || !isnan(z.y) || !(isinf(a.x) || isinf(a.y) || isinf(b.x) || isinf(b.y)))
    return z;
  return TYPED(plain_product)(TYPED(direction)(a), TYPED(direction)(b)) * (PART)INFINITY;
}

// In this unit, a sum of the parts does not overflow, and their products keep their digits.
INLINE float TYPED(unit_for)(T z) {
  const PART size = fmax(fabs(z.x), fabs(z.y));
  return size > 2 ? 2 : size < 0x1p-64f ? 0x1p-64f : 1;
}

// Smith's method, which squares nothing.
INLINE T TYPED(over)(T a, T b) {
  if (b.x == 0 && b.y == 0) return a / b.x;
  if ((isinf(b.x) || isinf(b.y)) && isfinite(a.x) && isfinite(a.y)) return 0;
  const float a_unit = TYPED(unit_for)(a), b_unit = TYPED(unit_for)(b);
  a *= (PART)(1 / a_unit), b *= (PART)(1 / b_unit);
  if (fabs(b.x) <= fabs(b.y)) a = TYPED(over_i)(a), b = TYPED(over_i)(b);
  const PART ratio = b.y / b.x;
  return (T)(a.x + a.y * ratio, a.y - a.x * ratio) / (b.x + b.y * ratio) * (PART)(a_unit / b_unit);
}

INLINE T TYPED(root)(T z) {
  if (isinf(z.y)) return (T)(INFINITY, z.y);
  const PART size = fmax(fabs(z.x), fabs(z.y));
  if (size == 0 && z.x == z.y) return (T)(0, z.y);
  const PART unit = size > 1 ? 2 : (PART)0x1p-32f, x = z.x / (unit * unit);
  const PART larger = sqrt((fabs(x) + hypot(x, z.y / (unit * unit))) / 2) * unit;
  const PART smaller = fabs(z.y) / (2 * larger);
  return z.x >= 0 ? (T)(larger, copysign(smaller, z.y)) : (T)(smaller, copysign(larger, z.y));
}

INLINE T TYPED(exp)(T z) {
  if (z.x == -INFINITY) return 0;
  // In halves, since a part may be in range where the size is not.
  const PART root = exp(z.x / 2);
  return z.y == 0 ? (T)(exp(z.x), z.y) : (T)(cos(z.y), sin(z.y)) * root * root;
}

INLINE T TYPED(log)(T z) {
  const PART large = fmax(fabs(z.x), fabs(z.y)), small = fmin(fabs(z.x), fabs(z.y));
  const PART size = hypot(z.x, z.y);
  const PART of_size = size > 0.5f && size < 2
                           ? log1p((large - 1) * (large + 1) + small * small) / 2
                       : isinf(size) ? log(hypot(z.x / 2, z.y / 2)) + log((PART)2)
                                     : log(size);
  return (T)(of_size, atan2(z.y, z.x));
}

INLINE T TYPED(power)(T a, T b) {
  if (b.x == 0 && b.y == 0) return (T)(1, 0);
  if (IS_NA(T, a) || IS_NA(T, b)) return NA(T);
  if (a.x == 0 && a.y == 0) return b.y == 0 ? (T)(pow((PART)0, b.x), 0) : NOT_A_NUMBER(T);
  if (b.y != 0 || b.x != trunc(b.x) || fabs(b.x) > 65536)
    return TYPED(exp)(TYPED(times)(b, TYPED(log)(a)));
  T z = (T)(1, 0);
  for (int rest = fabs(b.x); rest > 0; rest /= 2, a = TYPED(times)(a, a)) {
    if (rest % 2) z = TYPED(times)(z, a);
  }
  return b.x < 0 ? TYPED(over)((T)(1, 0), z) : z;
}

// From here on, sinh(x) and cosh(x) are half of e^x, whose parts may fit where they do not.
INLINE bool TYPED(is_far_out)(T z) { return fabs(z.x) > 64 && isfinite(z.x) && z.y != 0; }

INLINE T TYPED(half_exp)(T z) {
  const PART root = exp(fabs(z.x) / 2);
  return (T)(cos(z.y), sin(z.y)) * (root / 2) * root;
}

INLINE T TYPED(sinh)(T z) {
  if (TYPED(is_far_out)(z)) return TYPED(half_exp)(z) * (T)(sign(z.x), 1);
  return (T)(z.x == 0 ? 0 : sinh(z.x) * cos(z.y), z.y == 0 ? 0 : cosh(z.x) * sin(z.y));
}

INLINE T TYPED(cosh)(T z) {
  if (TYPED(is_far_out)(z)) return TYPED(half_exp)(z) * (T)(1, sign(z.x));
  return (T)(cosh(z.x) * cos(z.y), z.x == 0 || z.y == 0 ? 0 : sinh(z.x) * sin(z.y));
}

INLINE T TYPED(tanh)(T z) {
  if (fabs(z.x) > 20) return (T)(sign(z.x), 4 * sin(z.y) * cos(z.y) * exp(-2 * fabs(z.x)));
  const PART slope = tan(z.y), secant = 1 + slope * slope, s = sinh(z.x);
  return (T)(secant * cosh(z.x) * s, slope) / (1 + secant * s * s);
}

// On the cuts of the next two, the imaginary part is a zero of the other sign than the real one.
INLINE T TYPED(beside_cut)(T z) {
  return z.y == 0 && fabs(z.x) > 1 ? (T)(z.x, copysign((PART)0, -z.x)) : z;
}

// The arc sine or cosine.
INLINE T TYPED(arc)(T z, bool is_cosine) {
  z = TYPED(beside_cut)(z);
  // Far out, shrinking z keeps its angle, and takes the logarithm of the factor from its height.
  const PART shrinkage = fmax(fabs(z.x), fabs(z.y)) > 0x1p64f ? 16 : 1;
  z /= shrinkage;
  const T below = TYPED(root)((T)(1 - z.x, -z.y)), above = TYPED(root)((T)(1 + z.x, z.y));
  const PART lowered = asinh(below.x * above.y - below.y * above.x);
  const PART height = shrinkage == 1 ? lowered : lowered + copysign(log((PART)16), lowered);
  return is_cosine ? (T)(2 * atan2(below.x, above.x), -height)
                   : (T)(atan2(z.x, below.x * above.x - below.y * above.y), height);
}

INLINE T TYPED(atanh)(T z) {
  z = TYPED(beside_cut)(z);
  const PART x = fabs(z.x), gap = hypot(1 - x, z.y), unit = fmax(gap, (PART)1);
  const PART cosine = (1 - x) / unit * (1 + x) - z.y / unit * z.y;
  const PART ratio = x / gap * 4 / gap;
  const PART real = isinf(ratio) ? (log(4 * x) / 2 - log(gap)) / 2 : log1p(ratio) / 4;
  return (T)(copysign(real, z.x), atan2(2 * (z.y / unit), cosine) / 2);
}
