// R's functions, where OpenCL lacks them or differs. Included once for each floating type T.
// Unless one says otherwise, its caller has dealt with NA and NaN.

#define EPSILON (sizeof(T) == 8 ? (T)0x1p-52f : (T)0x1p-23f)
#define DIGITS (sizeof(T) == 8 ? 15 : 7)
#define MAX_POWER_OF_TEN (sizeof(T) == 8 ? 308 : 38)
#define PI JOIN(PI_, T)

// Takes NA and NaN too, since NA^0 and 1^NA are 1.
INLINE T TYPED(power)(T x, T y) {
  if (x == 1 || y == 0) return 1;
  if (isnan(x) || isnan(y)) return isnan(x) ? x : y;
  if (y == 2) return x * x;
  if (x == 0) return y > 0 ? (T)0 : (T)INFINITY;
  if (x < 0 && (isinf(y) || y != floor(y))) return NAN;
  return pow(x, y);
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

INLINE T TYPED(round_significant)(T x, T digits) {
  if (x == 0 || isinf(x) || digits > 22) return x;
  const int decimals = (int)fmax(round(digits), (T)1) - 1 - (int)floor(log10(fabs(x)));
  const int most = min((int)abs(decimals), MAX_POWER_OF_TEN);
  const T scale = TYPED(power_of_ten)(most), excess = TYPED(power_of_ten)(abs(decimals) - most);
  return decimals > 0 ? rint(x * scale * excess) / scale / excess : rint(x / scale) * scale;
}

INLINE T TYPED(log_base)(T x, T base) {
  return base == 10 ? log10(x) : base == 2 ? log2(x) : log(x) / log(base);
}

INLINE bool TYPED(is_pole)(T x) { return x <= 0 && x == floor(x); }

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

// (x - location) / scale. With `limit`, a scale of 0 is a step at the location.
INLINE T TYPED(standardise)(T x, T location, T scale, bool limit) {
  if (scale < 0 || (scale == 0 && !limit) || (isinf(x) && x == location)) return NAN;
  if (limit && (scale == 0 || isinf(x - location))) return x < location ? -INFINITY : INFINITY;
  return (x - location) / scale;
}

INLINE T TYPED(log_logistic)(T z) { return fmin(z, (T)0) - log1p(exp(-fabs(z))); }

INLINE T TYPED(normal)(T z) { return erfc(-z * sqrt((T)0.5f)) / 2; }

// Far in the lower tail the probability underflows, so Mills' ratio gives its logarithm.
INLINE T TYPED(log_normal)(T z) {
  if (z > 0) return log1p(-TYPED(normal)(-z));
  if (z > -10) return log(TYPED(normal)(z));
  T fraction = -z;
  for (int term = 16; term > 0; term--) fraction = -z + term / fraction;
  return -(z * z + log(2 * PI)) / 2 - log(fraction);
}

INLINE T TYPED(normal_density)(T x, T mean, T sd, bool as_log) {
  if (sd < 0 || (isinf(x) && x == mean && !isinf(sd))) return NAN;
  if (sd == 0 && x == mean) return INFINITY;
  if (sd == 0 || isinf(sd)) return as_log ? -INFINITY : 0;
  const T z = (x - mean) / sd, square = z * z;
  if (as_log) return -(square + log(2 * PI)) / 2 - log(sd);
  // The rounding of the square would otherwise cost digits in the tails.
  const T lost = isinf(square) ? 0 : fma(z, z, -square);
  return exp(-square / 2) * (1 - lost / 2) / (sqrt(2 * PI) * sd);
}
