// The tails of the gamma and beta laws and their inverses, on densities.cl. The gamma law is the
// limit of the beta law as its second shape grows, so one continued fraction serves both.

// The fraction takes about 9 shape^(1/3) steps near the mean. Above this shape, Edgeworth's series
// is as good there.
#define EDGEWORTH_FROM (sizeof(T) == 8 ? 10000000 : 3000)
#define MOST_STEPS 5000

// Below this shape, one tail may be so near 1 that the fraction cannot give the other.
#define SMALL_SHAPE ((T)0.125f)

// The one of the two tails that could be computed well.
#define Tail JOIN(Tail_, T)
typedef struct {
  T log_p;
  T log_kernel;  // of its derivative by log(x), or by the log odds
  T slope;       // the size of the same derivative of log_p
  int is_upper;
} Tail;

// log(1 - e^x)
INLINE T TYPED(log_complement)(T x) { return x > (T)-0.7f ? log(-expm1(x)) : log1p(-exp(x)); }

INLINE T TYPED(log_tail)(Tail tail, bool is_upper) {
  return tail.is_upper == is_upper ? tail.log_p : TYPED(log_complement)(tail.log_p);
}

// The same tail, of a variable that runs the other way.
INLINE Tail TYPED(mirrored)(Tail tail) {
  tail.is_upper = !tail.is_upper;
  return tail;
}

INLINE Tail TYPED(tail_from_log)(T log_p, T log_kernel, bool is_upper) {
  return (Tail){log_p, log_kernel, exp(log_kernel - log_p), is_upper};
}

// DiDonato and Morris's (1992) fraction for the beta law, by Lentz's method. It has b only as b x,
// so either shape may be infinite. `excess` is a y - b x.
static Tail TYPED(tail_by_fraction)(T a, T bx, T x, T excess, T log_kernel, bool is_upper) {
  T value = fmax((excess + 1) / (1 + 1 / a), EPSILON * EPSILON), above = value, below = 0;
  for (int m = 1; m < MOST_STEPS; m++) {
    const T step = 1 / (a + (2 * m - 1)), near = 1 - m * step, rest = m * (bx - m * x);
    const T numerator = near * rest * (x * near + bx * step);
    const T denominator =
        m + rest * step + (1 - (m + 1) / (a + (2 * m + 1))) * (excess + 1 + m * (2 - x));
    below = 1 / (denominator + numerator * below);
    above = denominator + numerator / above;
    if (!(fabs(above * below - 1) > EPSILON)) break;
    value *= above * below;
  }
  return (Tail){log_kernel - log(value), log_kernel, value, is_upper};
}

// For a small shape. `lead` is log(x^a gamma(b + a) / gamma(b)).
static Tail TYPED(tail_by_series)(T a, T bx, T x, T lead, T log_kernel, bool is_upper) {
  T sum = 0, term = 1;
  for (int n = 1; fabs(term) > EPSILON; n++) {
    term *= x - bx / n;
    sum += term / (a + n);
  }
  const T log_p = lead - TYPED(log_rising)(1, a) + log1p(a * sum);
  return TYPED(tail_from_log)(fmin(log_p, (T)0), log_kernel, is_upper);
}

static Tail TYPED(tail_near_mean)(T z, T skewness, T kurtosis, T log_kernel) {
  const T u = z * z;
  const T shift = skewness / 6 * (u - 1) + kurtosis / 24 * z * (u - 3) +
                  skewness * skewness / 72 * z * (u * (u - 10) + 15);
  const T p = TYPED(normal)(z) - exp(-u / 2) / sqrt(2 * PI) * shift;
  return TYPED(tail_from_log)(log(p), log_kernel, false);
}

static Tail TYPED(gamma_tail)(T a, T x, T log_x) {
  const T excess = a - x, log_kernel = TYPED(gamma_kernel)(a, x, log_x);
  if (a > EDGEWORTH_FROM && fabs(excess) < sqrt(a)) {
    return TYPED(tail_near_mean)(-excess / sqrt(a), 2 / sqrt(a), 6 / a, log_kernel);
  }
  if (excess <= -1) return TYPED(tail_by_fraction)(INFINITY, a, 1, -excess, log_kernel, true);
  return a < SMALL_SHAPE ? TYPED(tail_by_series)(a, x, 0, a * log_x, log_kernel, false)
                         : TYPED(tail_by_fraction)(a, x, 0, excess, log_kernel, false);
}

static Tail TYPED(beta_tail)(T a, T b, Share s) {
  const T n = a + b, excess = a * s.y - b * s.x, log_kernel = TYPED(beta_kernel)(a, b, s);
  const T precision = sqrt((1 / a + 1 / b) * (1 + 1 / n));
  if (fmin(a, b) > EDGEWORTH_FROM && fabs(excess * precision) < 1) {
    const T skewness = 2 * precision * ((b - a) / (n + 2));
    const T kurtosis = (T)1.5f * skewness * skewness - 6 / n;
    return TYPED(tail_near_mean)(-excess * precision, skewness, kurtosis, log_kernel);
  }
  const bool is_upper = excess + 1 <= 2 * s.x;
  const T own = is_upper ? b : a, other = is_upper ? a : b;
  if (is_upper) s = TYPED(complement)(s);
  if (own >= SMALL_SHAPE) {
    return TYPED(tail_by_fraction)(own, other * s.x, s.x, is_upper ? -excess : excess, log_kernel,
                                   is_upper);
  }
  const T lead = own * s.log_x + TYPED(log_rising)(other, own);
  return TYPED(tail_by_series)(own, other * s.x, s.x, lead, log_kernel, is_upper);
}

// The search for the point u, a logarithm or log odds, at which a tail is e^target. That is at most
// a half. It is Newton's method on log(-log(tail)), kept within a bracket.
#define Search JOIN(Search_, T)
typedef struct {
  T u, low, high;
} Search;

#define MOST_TURNS 200

// Moves on from the `tail` at s->u. Gives whether that is done: the step that follows a gap below
// `enough` is the last.
INLINE bool TYPED(search_on)(Search* s, Tail tail, T target, bool is_upper, T enough) {
  const T u = s->u, reached = TYPED(log_tail)(tail, is_upper), gap = log(target / -fabs(reached));
  const T slope = tail.is_upper == is_upper ? tail.slope : exp(tail.log_kernel - reached);
  const bool goes_up = (gap > 0) == is_upper;
  *(goes_up ? &s->low : &s->high) = u;
  s->u = u + (is_upper ? -gap : gap) * (reached / slope);
  if (fabs(gap) < enough || fabs(s->u - u) <= EPSILON * fabs(u)) return true;
  if (!(s->u > s->low && s->u < s->high)) {
    s->u = isinf(s->high - s->low) ? u + (goes_up ? 1 : -1) * fmax(fabs(u), (T)1)
                                   : s->low / 2 + s->high / 2;
  }
  return s->u == s->low || s->u == s->high;
}

// The log odds at which a tail of the beta law is e^target. If b is infinite, log(x) for the gamma
// law.
static T TYPED(invert_tail)(T a, T b, T target, bool is_upper) {
  if (isinf(target)) return is_upper ? INFINITY : -INFINITY;
  Search s = {log(a) - (isinf(b) ? 0 : log(b)), -INFINITY, INFINITY};
  for (int turn = 0; turn < MOST_TURNS; turn++) {
    const Tail tail = isinf(b) ? TYPED(gamma_tail)(a, exp(s.u), s.u)
                               : TYPED(beta_tail)(a, b, TYPED(share_of_odds)(exp(s.u), s.u));
    if (TYPED(search_on)(&s, tail, target, is_upper, sqrt(EPSILON) / 2)) break;
  }
  return s.u;
}
