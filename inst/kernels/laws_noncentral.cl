// The non-central laws, on laws.cl. Each is a mixture of gamma or beta laws, whose first shape is
// raised by a Poisson count. The terms are added outward from the largest, and in logarithms, so
// that both tails keep their digits.

// A point of such a law. If b is infinite it is a gamma law, and only `at.x` and `at.log_x` count.
#define Mixture JOIN(Mixture_, T)
typedef struct {
  T a, b, mean;
  Share at;
} Mixture;

INLINE Share TYPED(gamma_point)(T x, T log_x) { return (Share){x, 0, log_x, 0}; }

// Bounds a walk whose terms are so small that their logarithms are all alike.
#define MOST_TERMS 400

// log(e^x + e^y)
INLINE T TYPED(log_sum)(T x, T y) {
  return x == -INFINITY ? y : fmax(x, y) + log1p(exp(-fabs(x - y)));
}

// The count whose term of the density is largest.
INLINE T TYPED(likeliest_count)(Mixture m) {
  const T root = sqrt(m.mean) * sqrt(m.at.x);
  const T middle = ((isinf(m.b) ? 0 : root * root) - m.a) / 2;
  return middle + hypot(middle, isinf(m.b) ? root : root * sqrt(m.a + m.b));
}

// A side is 0 for the lower tail, 1 for the upper, or this.
#define NEITHER 2

// The sum for a `side`, and that of the kernels. NEITHER asks for the kernels alone. The counts are
// multiples of `unit`, which weighs each. Where the terms form a wide bell, every so many of them
// give the same sum.
static Tail TYPED(mixed_side)(Mixture m, int side, T unit) {
  const T likeliest = TYPED(likeliest_count)(m);
  const T peak = floor(side == NEITHER ? likeliest
                       : side          ? fmax(likeliest, m.mean)
                                       : fmin(likeliest, m.mean));
  const T stride = peak < 100 ? unit : fmax(floor((T)0.4f * sqrt(peak)), peak * EPSILON);
  const T log_weight = log(stride);
  T log_p = -INFINITY, log_kernel = -INFINITY, j = peak, step = stride;
  for (int terms = 0; terms < MOST_TERMS && j >= 0; terms++) {
    const T a = m.a + j;
    Tail tail = {-INFINITY, -INFINITY, 0, true};  // as it is if a is 0
    if (a > 0 && side == NEITHER) {
      tail.log_kernel = isinf(m.b) ? TYPED(gamma_kernel)(a, m.at.x, m.at.log_x)
                                   : TYPED(beta_kernel)(a, m.b, m.at);
    } else if (a > 0) {
      tail = isinf(m.b) ? TYPED(gamma_tail)(a, m.at.x, m.at.log_x) : TYPED(beta_tail)(a, m.b, m.at);
    }
    const T weight = TYPED(log_poisson)(j, m.mean) + log_weight;
    const T term = weight + (side == NEITHER ? tail.log_kernel : TYPED(log_tail)(tail, side));
    log_p = TYPED(log_sum)(log_p, term);
    log_kernel = TYPED(log_sum)(log_kernel, weight + tail.log_kernel);
    if (terms > 0 && !(term - log_p > log(EPSILON / 8))) {
      if (step < 0) break;
      j = peak;
      step = -stride;
    }
    j += step;
  }
  return TYPED(tail_from_log)(fmin(log_p, (T)0), log_kernel, side);
}

INLINE T TYPED(mixed_kernel)(Mixture m) { return TYPED(mixed_side)(m, NEITHER, 1).log_kernel; }

// A tail above this is too near 1 to give the other.
#define LARGEST_LOG_TAIL ((T)-0.1f)

static Tail TYPED(mixed_tail)(Mixture m) {
  bool is_upper = TYPED(likeliest_count)(m) > m.mean;
  Tail tail = {0};
  ROLLED for (int tries = 0; tries < 2 && tail.log_p > LARGEST_LOG_TAIL; tries++) {
    tail = TYPED(mixed_side)(m, is_upper != tries, 1);
  }
  return tail;
}

// A tail may be so flat near its quantile that a small gap still leaves a long step.
#define SMALL_GAP (sqrt(EPSILON) * sqrt(sqrt(EPSILON)))

// As invert_tail().
static T TYPED(invert_mixture)(T a, T b, T mean, Tail target) {
  Search s = {log(a + mean) - (isinf(b) ? 0 : log(b)), -INFINITY, INFINITY};
  for (int turn = 0; turn < MOST_TURNS; turn++) {
    const Share at =
        isinf(b) ? TYPED(gamma_point)(exp(s.u), s.u) : TYPED(share_of_odds)(exp(s.u), s.u);
    const Tail tail = TYPED(mixed_tail)((Mixture){a, b, mean, at});
    if (TYPED(search_on)(&s, tail, target.log_p, target.is_upper, SMALL_GAP)) break;
  }
  return s.u;
}

INLINE bool TYPED(is_size)(T x) { return x >= 0 && isfinite(x); }

// A central law's density at 0 that is the mixture's first term.
INLINE T TYPED(first_term)(T log_density, T ncp, T form) {
  return TYPED(density)(log_density - ncp / 2, form);
}

#define LOG_FORM 2

// Chi-squared. Without degrees of freedom it has an atom at 0.

INLINE Mixture TYPED(chisq_mixture)(T x, T df, T ncp) {
  return (Mixture){df / 2, INFINITY, ncp / 2, TYPED(gamma_point)(x / 2, log(x) - log((T)2))};
}

static T TYPED(dchisq_ncp)(T x, T df, T ncp, T form) {
  if (!TYPED(is_size)(df) || !TYPED(is_size)(ncp)) return NAN;
  if (x < 0 || isinf(x)) return TYPED(density)(-INFINITY, form);
  if (x == 0) return TYPED(first_term)(TYPED(dgamma)(0, df / 2, 2, LOG_FORM), ncp, form);
  return TYPED(density)(TYPED(mixed_kernel)(TYPED(chisq_mixture)(x, df, ncp)) - log(x), form);
}

static T TYPED(pchisq_ncp)(T x, T df, T ncp, T form) {
  if (!TYPED(is_size)(df) || !TYPED(is_size)(ncp)) return NAN;
  if (x == 0 && df == 0) return TYPED(probability)((Tail){-ncp / 2, 0, 0, false}, form);
  if (x <= 0 || isinf(x)) return TYPED(exactly)(x > 0, form);
  return TYPED(probability)(TYPED(mixed_tail)(TYPED(chisq_mixture)(x, df, ncp)), form);
}

static T TYPED(qchisq_ncp)(T p, T df, T ncp, T form) {
  const Tail tail = TYPED(smaller_tail)(p, form);
  if (!TYPED(is_size)(df) || ncp < 0) return NAN;
  if (TYPED(is_end)(tail)) return TYPED(end_of)(tail, 0, INFINITY);
  if (isinf(ncp)) return NAN;
  if (df == 0 && TYPED(log_tail)(tail, false) <= -ncp / 2) return 0;
  return 2 * exp(TYPED(invert_mixture)(df / 2, INFINITY, ncp / 2, tail));
}

// Beta

INLINE bool TYPED(is_beta_mixture)(T a, T b, T ncp) {
  return a > 0 && b > 0 && isfinite(a) && isfinite(b) && TYPED(is_size)(ncp);
}

static T TYPED(dbeta_ncp)(T x, T a, T b, T ncp, T form) {
  if (!TYPED(is_beta_mixture)(a, b, ncp)) return NAN;
  if (x < 0 || x > 1) return TYPED(density)(-INFINITY, form);
  if (x == 0 || x == 1) {
    const T own = x == 0 ? a : b, limit = x == 0 ? log(b) - ncp / 2 : log(a + ncp / 2);
    return TYPED(density)(own == 1 ? limit : own < 1 ? INFINITY : -INFINITY, form);
  }
  const Share s = TYPED(share)(x);
  return TYPED(density)(TYPED(mixed_kernel)((Mixture){a, b, ncp / 2, s}) - s.log_x - s.log_y, form);
}

static T TYPED(pbeta_ncp)(T x, T a, T b, T ncp, T form) {
  if (x <= 0 || x >= 1) return TYPED(exactly)(x > 0, form);
  if (!TYPED(is_beta_mixture)(a, b, ncp)) return NAN;
  return TYPED(probability)(TYPED(mixed_tail)((Mixture){a, b, ncp / 2, TYPED(share)(x)}), form);
}

static T TYPED(qbeta_ncp)(T p, T a, T b, T ncp, T form) {
  const Tail tail = TYPED(smaller_tail)(p, form);
  if (a <= 0 || b <= 0 || isinf(a) || ncp < 0) return NAN;
  if (TYPED(is_end)(tail)) return TYPED(end_of)(tail, 0, 1);
  if (isinf(b) || isinf(ncp)) return NAN;
  const T u = TYPED(invert_mixture)(a, b, ncp / 2, tail);
  return TYPED(share_of_odds)(exp(u), u).x;
}

// F. With an infinite df2, x df1 has the chi-squared law.

INLINE Mixture TYPED(f_mixture)(T x, T df1, T df2, T ncp) {
  const Share at = isinf(df2) ? TYPED(gamma_point)(x * (df1 / 2), log(x) + log(df1 / 2))
                              : TYPED(f_share)(x, df1, df2);
  return (Mixture){df1 / 2, df2 / 2, ncp / 2, at};
}

INLINE bool TYPED(is_f_mixture)(T df1, T df2, T ncp) {
  return df1 > 0 && df2 > 0 && TYPED(is_size)(ncp) && !(isinf(df1) && isinf(df2));
}

static T TYPED(df_ncp)(T x, T df1, T df2, T ncp, T form) {
  if (df1 <= 0 || df2 <= 0 || ncp < 0 || (isinf(ncp) && x >= 0)) return NAN;
  if (x <= 0 || isinf(x) || isinf(df1)) {
    return TYPED(first_term)(TYPED(df)(x, df1, df2, LOG_FORM), x == 0 ? ncp : 0, form);
  }
  return TYPED(density)(TYPED(mixed_kernel)(TYPED(f_mixture)(x, df1, df2, ncp)) - log(x), form);
}

static T TYPED(pf_ncp)(T x, T df1, T df2, T ncp, T form) {
  if (!TYPED(is_f_mixture)(df1, df2, ncp)) return NAN;
  if (x <= 0 || isinf(x)) return TYPED(exactly)(x > 0, form);
  if (isinf(df1)) return NAN;
  return TYPED(probability)(TYPED(mixed_tail)(TYPED(f_mixture)(x, df1, df2, ncp)), form);
}

static T TYPED(qf_ncp)(T p, T df1, T df2, T ncp, T form) {
  const Tail tail = TYPED(smaller_tail)(p, form);
  if (!TYPED(is_f_mixture)(df1, df2, ncp)) return NAN;
  if (TYPED(is_end)(tail)) return TYPED(end_of)(tail, 0, INFINITY);
  if (isinf(df1)) return NAN;
  return exp(TYPED(invert_mixture)(df1 / 2, df2 / 2, ncp / 2, tail)) *
         ((isinf(df2) ? 2 : df2) / df1);
}

// Student's t: (Z + ncp) / S, where df S^2 is chi-squared. These take t > 0, and its mirror image
// serves for the rest.

// With ncp < 0 the mixture's terms alternate. But the upper tail is the mean of a normal one at
// t S - ncp, and its integrand is a smooth bell in log(S). The trapezoidal rule takes that, with
// steps that grow along its slow side.
static Tail TYPED(t_tail_by_integral)(T log_t, T df, T ncp) {
  // The peak is about where (df + t^2) S^2 + t (1/2 - ncp) S = df.
  const T linear = ((T)0.5f - ncp) / 2, log_span = fmax(log_t, log(df) / 2);
  const T part = exp(log_t - log_span), rest = exp(log(df) / 2 - log_span);
  const T root = linear * part + hypot(linear * part, sqrt(df) * hypot(part, rest));
  const T peak = log(df / root) - log_span, width = 1 / sqrt(1 + df), a = df / 2;
  T log_p = -INFINITY, log_kernel = -INFINITY, v = 0,
    step = sizeof(T) == 8 ? (T)0.0625f : (T)0.125f;
  const T log_weight = log(2 * width * step) - TYPED(log_scaled_gamma)(a);
  for (int terms = 0; terms < 2 * MOST_TERMS; terms++, v += step) {
    const T bent = expm1(-v), u = peak + width * (v - bent), z = exp(log_t + u) - ncp;
    const T weight = log_weight + log(2 + bent) -
                     TYPED(deviance)(a, a * exp(2 * u), log(a) + 2 * u, -a * expm1(2 * u));
    const T term = weight + TYPED(log_normal)(-z);
    const T kernel_term = weight + log_t + u - (z * z + log(2 * PI)) / 2;
    log_p = TYPED(log_sum)(log_p, term);
    log_kernel = TYPED(log_sum)(log_kernel, kernel_term);
    if (!(fmax(term - log_p, kernel_term - log_kernel) > log(EPSILON / 8))) {
      if (step < 0) break;
      v = 0;
      step = -step;
    }
  }
  return TYPED(tail_from_log)(log_p, log_kernel - log((T)2), true);
}

// The kernel is for the logarithm of t^2. With ncp >= 0, the odds t^2 / df have a beta mixture
// whose counts go in halves, and the lower tail also has all that is below 0.
static Tail TYPED(t_tail)(T t, T log_t, T df, T ncp, bool wants_kernel) {
  if (ncp < 0) return TYPED(t_tail_by_integral)(log_t, df, ncp);
  if (ncp * EPSILON * ncp > 1) {  // Z is negligible
    const T a = df / 2, log_x = log(a) + 2 * (log(ncp) - log_t), x = a * (ncp / t) * (ncp / t);
    if (isinf(x)) return (Tail){-INFINITY, -INFINITY, 0, false};
    return TYPED(mirrored)(TYPED(gamma_tail)(a, x, log_x));
  }
  const Share at = TYPED(share_of_odds)(t / df * t, 2 * log_t - log(df));
  const Mixture m = {(T)0.5f, df / 2, ncp / 2 * ncp, at};
  const int first = wants_kernel ? NEITHER : TYPED(likeliest_count)(m) > m.mean;
  Tail tail = {0};
  ROLLED for (int tries = 0; tries < 2 - wants_kernel && tail.log_p > LARGEST_LOG_TAIL; tries++) {
    tail = TYPED(mixed_side)(m, first ^ tries, (T)0.5f);
    if (!tail.is_upper) tail.log_p = TYPED(log_sum)(TYPED(log_normal)(-ncp), tail.log_p);
  }
  return TYPED(tail_from_log)(tail.log_p, tail.log_kernel, tail.is_upper);
}

// Whether S is 1, to rounding.
INLINE bool TYPED(is_shifted_normal)(T df) { return df > 1 / (EPSILON * EPSILON); }

static T TYPED(dt_ncp)(T x, T df, T ncp, T form) {
  if (df <= 0) return NAN;
  if (isinf(x) || isinf(ncp)) return TYPED(density)(-INFINITY, form);
  if (TYPED(is_shifted_normal)(df)) return TYPED(normal_density)(x, ncp, 1, IS_LOG(form));
  // The density is flat this near to 0.
  const T t = fmax(fabs(x), fmax(EPSILON * EPSILON * fmin(df, (T)1), JOIN(LEAST_, T)));
  const Tail tail = TYPED(t_tail)(t, log(t), df, x < 0 ? -ncp : ncp, true);
  return TYPED(density)(tail.log_kernel + log((T)2) - log(t), form);
}

static T TYPED(pt_ncp)(T x, T df, T ncp, T form) {
  if (df <= 0) return NAN;
  if (isinf(x) || isinf(ncp)) return TYPED(exactly)(isinf(x) ? x > 0 : ncp < 0, form);
  if (x == 0 || TYPED(is_shifted_normal)(df)) {
    return TYPED(probability)((Tail){TYPED(log_normal)(-fabs(x - ncp)), 0, 0, x > ncp}, form);
  }
  const Tail tail = TYPED(t_tail)(fabs(x), log(fabs(x)), df, x < 0 ? -ncp : ncp, false);
  return TYPED(probability)(tail, x < 0 ? TYPED(other_tail)(form) : form);
}

static T TYPED(qt_ncp)(T p, T df, T ncp, T form) {
  const Tail target = TYPED(smaller_tail)(p, form);
  if (df <= 0) return NAN;
  if (TYPED(is_end)(target)) return TYPED(end_of)(target, -INFINITY, INFINITY);
  const T normal = TYPED(qnorm)(p, ncp, 1, form);
  if (normal == 0 || isinf(ncp) || TYPED(is_shifted_normal)(df)) return normal;
  // The quantile has the sign of the normal law's, since S is positive.
  const bool is_upper = target.is_upper == (normal > 0);
  Search s = {2 * log(fabs(normal)), -INFINITY, INFINITY};
  for (int turn = 0; turn < MOST_TURNS; turn++) {
    const Tail tail = TYPED(t_tail)(exp(s.u / 2), s.u / 2, df, normal > 0 ? ncp : -ncp, false);
    if (TYPED(search_on)(&s, tail, target.log_p, is_upper, SMALL_GAP)) break;
  }
  return copysign(exp(s.u / 2), normal);
}
