// The beta function, binomial coefficients and the derivatives of digamma, on densities.cl.

static T TYPED(log_beta)(T a, T b) {
  const T small = fmin(a, b), large = fmax(a, b), sum = a + b;
  if (small <= 0) return small < 0 ? NAN : INFINITY;
  if (isinf(large)) return -INFINITY;
  if (large < STIRLING_FROM) {
    return TYPED(log_gamma)(small) + (TYPED(log_gamma)(large) - TYPED(log_gamma)(sum));
  }
  const T ratio = small / large, growth = log1p(ratio);
  const T scaled = TYPED(log_scaled_gamma)(small) + TYPED(log_scaled_gamma)(large) -
                   TYPED(log_scaled_gamma)(isinf(sum) ? large : sum);
  return isnormal(ratio) ? scaled + small * (log(ratio) - growth) - large * growth
                         : scaled + small * (log(small) - log(large) - 1);
}

static T TYPED(beta)(T a, T b) {
  if (fmin(a, b) <= 0 || a + b > STIRLING_FROM) return exp(TYPED(log_beta)(a, b));
  return TYPED(gamma)(fmax(a, b)) / TYPED(gamma)(a + b) * TYPED(gamma)(fmin(a, b));
}

// The whole number that R takes for the `k` of a binomial coefficient.
INLINE T TYPED(whole)(T k, int* warnings) {
  if (fabs(k - rint(k)) > SLACK) *warnings |= ROUNDED_COUNT;
  return rint(k);
}

// The logarithm of its size.
static T TYPED(log_choose)(T n, T k) {
  if (k < 2) return k == 1 ? log(fabs(n)) : TYPED(log_if)(k == 0);
  if (n < 0) n = k - 1 - n;
  if (!TYPED(is_fraction)(n)) {
    n = rint(n);
    if (n - k < 2) return n - k == 1 ? log(n) : TYPED(log_if)(n == k);
  }
  // The factors from n - k + 1 up to 0 are negative, and the reflection formula gives those.
  const bool reflects = n < k - 1;
  const T log_beta = TYPED(log_beta)(reflects ? k - n : n - k + 1, reflects ? n + 1 : k + 1);
  return reflects ? log_beta + log(fabs(sinpi(n)) / PI) : -log1p(n) - log_beta;
}

// With fewer factors it is their product. With more, no type holds the whole number exactly.
#define MOST_FACTORS 30

static T TYPED(choose)(T n, T k) {
  const bool is_whole = !TYPED(is_fraction)(n);
  if (is_whole && n >= 0 && n - k < k) k = rint(n - k);
  if (k <= 0) return k == 0;
  T value = n;
  if (k < MOST_FACTORS) {
    for (T j = 2; j <= k; j += 1) value *= (n - j + 1) / j;
  } else {
    const T negative_factors = n < 0 ? k : fmax(k - 1 - floor(n), (T)0);
    value = (fmod(negative_factors, (T)2) == 1 ? -1 : 1) * exp(TYPED(log_choose)(n, k));
  }
  return is_whole ? rint(value) : value;
}

// B(2k) / (2k)!, for the Bernoulli numbers B, is 1 over this.
#define BERNOULLI_TERMS 6
#define BERNOULLI_DENOMINATOR(k) \
  ((k) == 1   ? (T)12            \
   : (k) == 2 ? (T)-720          \
   : (k) == 3 ? (T)30240         \
   : (k) == 4 ? (T)-1209600      \
   : (k) == 5 ? (T)47900160      \
              : (T)-1307674368000 / 691)

// n! times the sum of (x + j)^-(n + 1) over j from 0, for x > 0, by Euler and Maclaurin's formula.
// The terms are relative to the first, since either factor alone may be out of range.
static T TYPED(power_sum)(T x, int n) {
  if (isinf(x)) return 0;
  T sum = 0, z = x;
  for (; z < SERIES_FROM + 2 * n; z += 1) sum += pown(x / z, n + 1);
  T rest = z / n + (T)0.5f, rising = (n + 1) / z;
  UNROLL for (int k = 1; k <= BERNOULLI_TERMS; k++) {
    rest += rising / BERNOULLI_DENOMINATOR(k);
    rising *= (n + 2 * k) / z * (n + 2 * k + 1) / z;
  }
  sum = (sum + pown(x / z, n + 1) * rest) / x;
  for (int factor = n; factor > 0; factor--) sum *= factor / x;
  return sum;
}

// R stops at these orders.
#define HIGHEST_ORDER 100
#define HIGHEST_REFLECTED_ORDER 5

static T TYPED(polygamma)(T x, T order) {
  if (order < 0 || order > HIGHEST_ORDER) return NAN;
  if (order == 0) return TYPED(digamma)(x);
  const int n = (int)order, sign = n % 2 == 1 ? 1 : -1;
  if (TYPED(is_pole)(x)) return sign > 0 ? INFINITY : NAN;
  if (x > 0) return sign * TYPED(power_sum)(x, n);
  if (n > HIGHEST_REFLECTED_ORDER) return NAN;
  // The sum over all whole j has the period 1. That over the negative ones is taken from it.
  const T periodic = sign * TYPED(power_sum)(x - floor(x), n) + TYPED(power_sum)(ceil(x) - x, n);
  return periodic - TYPED(power_sum)(1 - x, n);
}
