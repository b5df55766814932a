// R's functions, where OpenCL lacks them or differs, for the floating type T. Unless one says
// otherwise, its caller has dealt with NA and NaN.

#define DIGITS (sizeof(T) == 8 ? 15 : 7)
#define MAX_POWER_OF_TEN (sizeof(T) == 8 ? 308 : 38)

// OpenCL lets pow(), log2() and their like be a few roundings off even where the answer is a small
// whole number. R's are not, so those cases are found first.

// x^n for a whole n from 0 on, or NaN if a step rounds. For most x the first one does.
INLINE T TYPED(exact_power)(T x, int n) {
  T result = 1;
  for (; n > 0; n /= 2) {
    if (n % 2 == 1) {
      if (fma(result, x, -(result * x)) != 0) return NAN;
      result *= x;
    }
    if (n > 1 && fma(x, x, -(x * x)) != 0) return NAN;
    x *= x;
  }
  return result;
}

INLINE bool TYPED(is_power_of_two)(T x) {
  int exponent;
  return frexp(x, &exponent) == (T)0.5f;
}

// x^y where that is exact, or the reciprocal of what is. Otherwise NaN.
INLINE T TYPED(power_if_exact)(T x, T y) {
  if (TYPED(is_power_of_two)(fabs(x))) {
    const T exponent = logb(x) * y;
    if (exponent == floor(exponent) && fma(logb(x), y, -exponent) == 0) {
      const T size = ldexp((T)1, (int)clamp(exponent, (T)-2000, (T)2000));
      return x < 0 && fmod(y, (T)2) != 0 ? -size : size;
    }
  }
  if (8 * y != floor(8 * y) || fabs(y) > 64) return NAN;
  for (; y != floor(y); y *= 2) {
    const T root = sqrt(x);
    if (fma(root, root, -x) != 0) return NAN;
    x = root;
  }
  const T power = TYPED(exact_power)(x, (int)fabs(y));
  if (fabs(power) * EPSILON < JOIN(LEAST_, T)) return NAN;  // where fma() cannot tell
  return y > 0 ? power : 1 / power;
}

// Takes NA and NaN too, since NA^0 and 1^NA are 1.
INLINE T TYPED(power)(T x, T y) {
  if (x == 1 || y == 0) return 1;
  if (isnan(x) || isnan(y)) return isnan(x) ? x : y;
  if (y == 1 || y == 2) return y == 1 ? x : x * x;
  if (x == 0) return y > 0 ? (T)0 : (T)INFINITY;
  if (x < 0 && (isinf(y) || y != floor(y))) return NAN;
  const T exact = isinf(y) ? NAN : TYPED(power_if_exact)(x, y);
  if (!isnan(exact)) return exact;
  const T rough = pow(x, y);
  if (y < (T)0.02f || y > (T)0.4f || x != floor(x)) return rough;
  // A whole root, such as 27^(1/3), but for the rounding of the exponent.
  const T root = rint(rough), degree = rint(1 / y), slip = fma(degree, y, (T)-1);
  const bool is_root = fabs(slip) <= EPSILON && TYPED(exact_power)(root, (int)degree) == x;
  return is_root ? fma(root, log(root) * slip, root) : rough;
}

// The result has the sign of y. Takes NA and NaN too, since NA %% 0 is NaN.
INLINE T TYPED(modulo)(T x, T y) {
  if (y == 0) return NAN;
  if (isnan(x) || isnan(y)) return isnan(x) ? x : y;
  const T rest = fmod(x, y);
  return rest == 0 ? 0 : (rest < 0) != (y < 0) ? rest + y : rest;
}

// The rounded quotient may lie on the wrong side of a whole number. The exact remainder tells.
INLINE T TYPED(floor_divide)(T x, T y) {
  const T quotient = x / y, whole = floor(quotient);
  if (!(fabs(quotient) * EPSILON <= 1)) return quotient;
  if (fabs(quotient) < 1) return x != 0 && (x < 0) != (y < 0) ? -1 : 0;
  return whole + floor(fma(-whole, y, x) / y);
}

// Exact while the type can hold it, which pow() does not promise.
INLINE T TYPED(power_of_ten)(int exponent) {
  T result = 1, factor = 10;
  for (int bits = abs(exponent); bits > 0; bits /= 2, factor *= factor)
    if (bits % 2 == 1) result *= factor;
  return exponent < 0 ? 1 / result : result;
}

// The nearer of the two numbers with so many decimals around x, and the even one on a tie.
INLINE T TYPED(round_to)(T x, T decimals) {
  const T wanted = floor(decimals + (T)0.5f), size = fabs(x);
  if (wanted == 0) return rint(x);
  if (x == 0 || isinf(x) || wanted + (logb(size) + (T)0.5f) * log10((T)2) > DIGITS) return x;
  if (wanted < -MAX_POWER_OF_TEN) return 0;
  const int most = min((int)wanted, MAX_POWER_OF_TEN);
  const T scale = TYPED(power_of_ten)(most), excess = TYPED(power_of_ten)((int)wanted - most);
  const T scaled = size * scale * excess;
  const T below = floor(scaled) / scale / excess, above = ceil(scaled) / scale / excess;
  const T lead = (above - size) - (size - below);
  return copysign(lead > 0 || (lead == 0 && fmod(floor(scaled), (T)2) == 0) ? below : above, x);
}

INLINE T TYPED(log_two)(T x) { return TYPED(is_power_of_two)(x) ? logb(x) : log2(x); }

// Large powers of ten are themselves rounded, by less than their logarithm can show.
INLINE T TYPED(log_ten)(T x) {
  const T rough = log10(x), whole = rint(rough);
  if (!(fabs(rough - whole) < (T)0x1p-10f)) return rough;
  const T slack = fabs(whole) > (sizeof(T) == 8 ? 22 : 10) ? 4 * EPSILON * x : 0;
  return fabs(TYPED(power_of_ten)((int)whole) - x) <= slack ? whole : rough;
}

INLINE T TYPED(round_significant)(T x, T digits) {
  if (x == 0 || isinf(x) || digits > 22) return x;
  const int decimals = (int)fmax(round(digits), (T)1) - 1 - (int)floor(TYPED(log_ten)(fabs(x)));
  const int most = min((int)abs(decimals), MAX_POWER_OF_TEN);
  const T scale = TYPED(power_of_ten)(most), excess = TYPED(power_of_ten)(abs(decimals) - most);
  return decimals > 0 ? rint(x * scale * excess) / scale / excess : rint(x / scale) * scale;
}

INLINE T TYPED(log_base)(T x, T base) {
  if (base == 10 || base == 2) return base == 2 ? TYPED(log_two)(x) : TYPED(log_ten)(x);
  const T rough = log(x) / log(base), whole = rint(rough);
  return fabs(rough - whole) < (T)0x1p-10f && TYPED(power_if_exact)(base, whole) == x ? whole
                                                                                      : rough;
}

INLINE bool TYPED(is_pole)(T x) { return x <= 0 && x == floor(x); }

INLINE T TYPED(gamma)(T x) {
  if (TYPED(is_pole)(x)) return NAN;
  if (x != floor(x) || x > (sizeof(T) == 8 ? 50 : 14)) return tgamma(x);
  T product = 1;
  for (T factor = 2; factor < x; factor += 1) product *= factor;
  return product;
}

INLINE T TYPED(log_gamma)(T x) {
  return TYPED(is_pole)(x) || isinf(x) ? INFINITY : x == 1 || x == 2 ? 0 : lgamma(x);
}

INLINE T TYPED(tan_pi)(T x) {
  const T sine = sinpi(x), cosine = cospi(x);
  if (fabs(fmod(x, (T)0.5f)) == (T)0.25f) return sine * cosine > 0 ? 1 : -1;
  return cosine == 0 ? NAN : sine / cosine;
}

// Both step x up to where their asymptotic series has converged, after reflecting a negative one.
#define SERIES_FROM 20

INLINE T TYPED(digamma)(T x) {
  if (TYPED(is_pole)(x)) return NAN;
  T sum = 0;
  if (x < 0) {
    sum = -PI * cospi(x) / sinpi(x);
    x = 1 - x;
  }
  for (; x < SERIES_FROM; x += 1) sum -= 1 / x;
  const T u = 1 / (x * x);
  const T series =
      u * ((T)1 / 12 - u * ((T)1 / 120 - u * ((T)1 / 252 - u * (1 - u * 20 / 11) / 240)));
  return sum + (log(x) - 1 / (2 * x) - series);
}

INLINE T TYPED(trigamma)(T x) {
  if (TYPED(is_pole)(x)) return INFINITY;
  T z = x < 0 ? 1 - x : x, sum = 0;
  for (; z < SERIES_FROM; z += 1) sum += 1 / (z * z);
  const T u = 1 / (z * z);
  const T series = u * ((T)1 / 6 - u * ((T)1 / 30 - u * ((T)1 / 42 - u * (1 - u * 25 / 11) / 30)));
  sum += (1 + 1 / (2 * z) + series) / z;
  return x < 0 ? PI * PI / (sinpi(x) * sinpi(x)) - sum : sum;
}

// (x - location) / scale, even if the difference overflows.
INLINE T TYPED(score)(T x, T location, T scale) {
  const bool overflows = isinf(x - location);
  return (overflows ? x / 2 - location / 2 : x - location) / scale * (overflows ? 2 : 1);
}

// The score, where R has one. With `limit`, a scale of 0 is a step at the location.
INLINE T TYPED(standardise)(T x, T location, T scale, bool limit) {
  if (scale < 0 || (scale == 0 && !limit) || (isinf(x) && x == location)) return NAN;
  if (limit && (scale == 0 || isinf(x) || isinf(location))) {
    return x < location ? -INFINITY : INFINITY;
  }
  return TYPED(score)(x, location, scale);
}

INLINE T TYPED(log_logistic)(T z) { return fmin(z, (T)0) - log1p(exp(-fabs(z))); }

INLINE T TYPED(normal)(T z) { return erfc(-z * sqrt((T)0.5f)) / 2; }

// Far in the lower tail the probability underflows, so Mills' ratio gives its logarithm.
INLINE T TYPED(log_normal)(T z) {
  if (z > 0) return log1p(-TYPED(normal)(-z));
  if (z > -10) return log(TYPED(normal)(z));
  T fraction = -z;
  for (int term = 16; term > 0; term--) fraction = -z + term / fraction;
  return -(z / 2 * z + log(2 * PI) / 2) - log(fraction);
}

// e^x / divisor, in halves, since e^x may be out of range where the quotient is not.
INLINE T TYPED(exp_over)(T x, T divisor) {
  const T root = exp(x / 2);
  return root / divisor * root;
}

INLINE T TYPED(normal_density)(T x, T mean, T sd, bool as_log) {
  if (sd < 0 || (isinf(x) && x == mean && !isinf(sd))) return NAN;
  if (sd == 0 && x == mean) return INFINITY;
  if (sd == 0 || isinf(sd)) return as_log ? -INFINITY : 0;
  const T z = TYPED(score)(x, mean, sd), square = z * z;
  if (as_log) return -(z / 2 * z + log(2 * PI) / 2) - log(sd);
  // The rounding of the square would otherwise cost digits in the tails.
  const T lost = isinf(square) ? 0 : fma(z, z, -square);
  return TYPED(exp_over)(-square / 2, sd) * ((1 - lost / 2) / sqrt(2 * PI));
}
