// Random numbers by rejection, on draws.cl and densities.cl. `turn` counts a stream's uses.

// How far a normal variate lies past `from`, given that it is within `width` of it. `from` is not
// negative. Robert's (1995) exponential proposal, cut off at the far end.
static T TYPED(normal_excess)(uint4 stream, T from, T width) {
  const T rate = from / 2 + hypot(from / 2, (T)1), mass = -expm1(-rate * width);
  T found = -1;
  for (uint turn = 0; found < 0; turn++) {
    const uint4 bits = philox(stream, turn);
    const T excess = -log1p(-mass * TYPED(uniform)(bits.xy)) / rate, miss = excess - 1 / rate;
    if (!(log(TYPED(uniform)(bits.zw)) > -miss * miss / 2)) found = excess;
  }
  return found;
}

// A normal variate between a < 0 and b > 0. Either proposal is accepted about every other time.
static T TYPED(normal_within)(uint4 stream, T a, T b) {
  const bool is_wide = b - a > (T)2.5f;
  T found = INFINITY;
  for (uint turn = 0; isinf(found); turn++) {
    const uint4 bits = philox(stream, turn);
    const T z = is_wide ? TYPED(gaussian)(bits) : a + (b - a) * TYPED(uniform)(bits.xy);
    if (is_wide ? z > a && z < b : !(log(TYPED(uniform)(bits.zw)) > -z * z / 2)) found = z;
  }
  return found;
}

// In a tail it is measured from the bound, so that it keeps its digits however far the mean is.
static T TYPED(draw_truncated_normal)(uint4 stream, T mean, T sd, T lower, T upper) {
  if (sd < 0 || isinf(sd) || isinf(mean) || !(upper - lower >= 0)) return NAN;
  T x = mean;
  if (sd > 0 && lower < mean && mean < upper) {
    x += sd * TYPED(normal_within)(stream, (lower - mean) / sd, (upper - mean) / sd);
  } else if (sd > 0 && lower < upper) {
    const T bound = mean <= lower ? lower : upper;
    const T excess = TYPED(normal_excess)(stream, fabs(bound - mean) / sd, (upper - lower) / sd);
    x = bound + (mean <= lower ? sd : -sd) * excess;
  }
  return fmin(fmax(x, lower), upper);
}

// A gamma variate as size * e^log_factor, since one of a small shape may underflow.
#define Gamma JOIN(Gamma_, T)
typedef struct {
  T size, log_factor;
} Gamma;

// Marsaglia and Tsang (2000).
static Gamma TYPED(gamma_variate)(uint4 stream, uint* turn, T shape) {
  const T d = (shape < 1 ? shape + 1 : shape) - (T)1 / 3;
  // Mesa's llvmpipe overwrites what a work-item has found, unless the loop's own test reads it.
  Gamma found = {0, 0};
  while (found.size == 0) {
    const T z = TYPED(gaussian)(philox(stream, (*turn)++)), w = z / (3 * sqrt(d));
    const uint4 bits = philox(stream, (*turn)++);
    if (w <= -1) continue;
    const T size = d * ((1 + w) * (1 + w) * (1 + w)), u = TYPED(uniform)(bits.xy);
    if (u < 1 - (T)0.0331f * (z * z) * (z * z) ||
        !(log(u) >= z * z / 2 - TYPED(deviance)(d, size, log(size), -d * w * (3 + w * (3 + w))))) {
      found = (Gamma){size, shape < 1 ? log(TYPED(uniform)(bits.zw)) / shape : 0};
    }
  }
  return found;
}

static T TYPED(draw_gamma)(uint4 stream, T shape, T scale) {
  if (shape < 0 || scale < 0) return NAN;
  if (shape == 0 || scale == 0) return 0;
  if (isinf(shape)) return INFINITY;
  uint turn = 0;
  const Gamma g = TYPED(gamma_variate)(stream, &turn, shape);
  return scale * g.size * exp(g.log_factor);
}

static T TYPED(draw_beta)(uint4 stream, T a, T b) {
  if (a < 0 || b < 0) return NAN;
  if (a + b == 0) return philox(stream, 0).x % 2;
  if (a == 0 || b == 0 || isinf(a) || isinf(b)) return a == b ? (T)0.5f : a > b;
  uint turn = 0;
  const Gamma x = TYPED(gamma_variate)(stream, &turn, a);
  const Gamma y = TYPED(gamma_variate)(stream, &turn, b);
  return 1 / (1 + y.size / x.size * exp(y.log_factor - x.log_factor));
}

static T TYPED(draw_t)(uint4 stream, T df) {
  if (df <= 0) return NAN;
  const T z = TYPED(gaussian)(philox(stream, 0));
  if (isinf(df)) return z;
  uint turn = 1;
  const Gamma g = TYPED(gamma_variate)(stream, &turn, df / 2);
  return z * sqrt(df / 2 / g.size) * exp(-g.log_factor / 2);
}

// The rest draw a binomial count with p up to a half. With p = 0 it is the Poisson limit.

INLINE T TYPED(log_mass)(T k, T mean, T n, T p) {
  return p == 0 ? TYPED(log_poisson)(k, mean) : TYPED(log_binomial)(k, n, p);
}

// By inversion. Rounding may leave a sliver of u that no count takes, which is drawn again.
static T TYPED(small_count)(uint4 stream, T mean, T n, T p) {
  for (uint turn = 0;; turn++) {
    T u = TYPED(uniform)(philox(stream, turn).xy), mass = exp(TYPED(log_mass)(0, mean, n, p));
    for (T k = 0; k <= n && mass > EPSILON * EPSILON; k += 1) {
      if (u <= mass) return k;
      u -= mass;
      mass *= (mean - k * p) / ((k + 1) * (1 - p));
    }
  }
}

// Hoermann's (1993) transformed rejection with a squeeze, for a mean of 10 or more.
static T TYPED(large_count)(uint4 stream, T mean, T n, T p) {
  const T sd = sqrt(mean * (1 - p)), b = (T)1.15f + (T)2.53f * sd;
  const T a = (T)-0.0873f + (T)0.0248f * b + (T)0.01f * p;
  for (uint turn = 0;; turn++) {
    const uint4 bits = philox(stream, turn);
    const T u = TYPED(uniform)(bits.xy) - (T)0.5f, v = TYPED(uniform)(bits.zw);
    const T margin = (T)0.5f - fabs(u), whole = floor(mean);
    const T k = whole + floor((2 * a / margin + b) * u + (mean - whole) + (T)0.5f);
    if (k < 0 || k > n) continue;
    if (margin >= (T)0.07f && v <= (T)0.92f - (T)4.2f / b) return k;
    const T height = v * ((T)2.83f + (T)5.1f / b) * sd / (a / (margin * margin) + b);
    const T peak = TYPED(log_mass)(floor(mean + p), mean, n, p);
    if (!(log(height) > TYPED(log_mass)(k, mean, n, p) - peak)) return k;
  }
}

INLINE T TYPED(draw_count)(uint4 stream, T mean, T n, T p) {
  return mean < 10 ? TYPED(small_count)(stream, mean, n, p)
                   : TYPED(large_count)(stream, mean, n, p);
}

static T TYPED(draw_poisson)(uint4 stream, T mean) {
  return mean < 0 || isinf(mean) ? NAN : TYPED(draw_count)(stream, mean, INFINITY, 0);
}

static T TYPED(draw_binomial)(uint4 stream, T n, T p) {
  if (p < 0 || p > 1 || n < 0 || isinf(n) || n != floor(n)) return NAN;
  const T rarer = fmin(p, 1 - p), k = TYPED(draw_count)(stream, n * rarer, n, rarer);
  return p > (T)0.5f ? n - k : k;
}
