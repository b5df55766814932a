// Logarithms of the gamma and beta densities, from which most other laws follow. They take the
// saddle-point form of Loader (2000), in which no large terms cancel.

// From here on, Stirling's series has converged. Its terms are 1 / (denominator x^(2k + 1)).
#define STIRLING_FROM (sizeof(T) == 8 ? 15 : 3)
#define STIRLING_TERMS 5
#define STIRLING_DENOMINATOR(k) \
  ((k) == 0 ? 12 : (k) == 1 ? -360 : (k) == 2 ? 1260 : (k) == 3 ? -1680 : 1188)

// log(gamma(a) e^a / a^a)
static T TYPED(log_scaled_gamma)(T a) {
  if (a < STIRLING_FROM) return lgamma(a) - a * log(a) + a;
  T series = 0;
  UNROLL for (int k = STIRLING_TERMS - 1; k >= 0; k--) {
    series = series / (a * a) + (T)1 / STIRLING_DENOMINATOR(k);
  }
  return log(2 * PI / a) / 2 + series / a;
}

// log(gamma(b + a) / gamma(b)), to a precision that shrinks with `a`.
static T TYPED(log_rising)(T b, T a) {
  T sum = 0;
  for (; b < STIRLING_FROM; b += 1) sum -= log1p(a / b);
  const T growth = log1p(a / b);
  T power = 1 / b;
  for (int k = 0; k < STIRLING_TERMS; k++, power /= b * b) {
    sum += power * expm1(-(2 * k + 1) * growth) / STIRLING_DENOMINATOR(k);
  }
  return sum + ((b - (T)0.5f) * growth - a) + a * log(a + b);
}

// k log(k / mean) - excess, where `excess` is k - mean as exactly as the caller knows it.
static T TYPED(deviance)(T k, T mean, T log_mean, T excess) {
  const T v = excess / (k / 2 + mean / 2) / 2;
  if (fabs(v) < (T)0.3f) {
    T sum = 0, power = v * v;
    for (int odd = 3; power > EPSILON * v * v; odd += 2, power *= v * v) sum += power / odd;
    return v * (excess + 2 * sum * k);
  }
  const T ratio = k / mean;
  return k * (isnormal(ratio) && isnormal(mean) ? log(ratio) : log(k) - log_mean) - excess;
}

// log(x^a e^-x / gamma(a))
static T TYPED(gamma_kernel)(T a, T x, T log_x) {
  return -TYPED(log_scaled_gamma)(a) - TYPED(deviance)(a, x, log_x, a - x);
}

// A number x between 0 and 1, and y = 1 - x. The logarithms hold even where these underflow.
#define Share JOIN(Share_, T)
typedef struct {
  T x, y, log_x, log_y;
} Share;

INLINE Share TYPED(share)(T x) { return (Share){x, 1 - x, log(x), log1p(-x)}; }

INLINE Share TYPED(complement)(Share s) { return (Share){s.y, s.x, s.log_y, s.log_x}; }

// Where x / y is `odds`.
static Share TYPED(share_of_odds)(T odds, T log_odds) {
  const T small = odds > 1 ? 1 / odds : odds, log_y = -log1p(small);
  const Share s = {small / (1 + small), 1 / (1 + small), log_y - fabs(log_odds), log_y};
  return odds > 1 ? TYPED(complement)(s) : s;
}

// log(x^a y^b / beta(a, b))
static T TYPED(beta_kernel)(T a, T b, Share s) {
  const T n = a + b, log_n = log(n), excess = a * s.y - b * s.x;
  return TYPED(log_scaled_gamma)(n) - TYPED(log_scaled_gamma)(a) - TYPED(log_scaled_gamma)(b) -
         TYPED(deviance)(a, n * s.x, log_n + s.log_x, excess) -
         TYPED(deviance)(b, n * s.y, log_n + s.log_y, -excess);
}

// R takes a number within 1e-7 of a whole one for that.
#define SLACK ((T)1 / 10000000)

INLINE bool TYPED(is_fraction)(T x) { return fabs(x - rint(x)) > SLACK * fmax(fabs(x), (T)1); }

// The logarithm of 1 if something is certain, and otherwise of 0.
INLINE T TYPED(log_if)(bool is_certain) { return is_certain ? 0 : -INFINITY; }

static T TYPED(log_poisson)(T k, T mean) {
  if (k < 0 || isinf(k) || isinf(mean)) return -INFINITY;
  if (mean == 0) return TYPED(log_if)(k == 0);
  return k == 0 ? -mean : TYPED(gamma_kernel)(k, mean, log(mean)) - log(k);
}

static T TYPED(log_binomial)(T k, T n, T p) {
  if (k < 0 || k > n || isinf(k)) return -INFINITY;
  if (p == 0 || p == 1 || n == 0) return TYPED(log_if)(k == (p == 0 ? 0 : n));
  if (k == 0 || k == n) return n * (k == 0 ? log1p(-p) : log(p));
  return TYPED(beta_kernel)(k, n - k, TYPED(share)(p)) + log(1 / k + 1 / (n - k));
}
