// The laws of counts, on laws.cl.

// The count that a density is asked for, or -1 if there is none.
INLINE T TYPED(count)(T x, int* warnings) {
  if (!TYPED(is_fraction)(x)) return x < 0 ? -1 : rint(x);
  *warnings |= NOT_A_COUNT;
  return -1;
}

// Quantiles. Each is the least count at which the lower tail reaches p.

// A probability that was computed for a count must give that count back. So p gives way by a few
// roundings, and its logarithm by the error of a tail, which grows with the mean.
INLINE Tail TYPED(eased_tail)(T p, T form, T mean) {
  const T error = 8 * EPSILON * (sizeof(T) == 8 ? 32 + fmin(sqrt(mean), (T)4096) : 1);
  const T eased = p * (1 + (IS_UPPER(form) ? 8 : -8) * EPSILON);
  Tail tail = TYPED(smaller_tail)(IS_LOG(form) || eased >= 1 ? p : eased, form);
  tail.log_p += (tail.is_upper ? error : -error) * (1 - tail.log_p);
  return tail;
}

// The quantile is above `low`, and at most `high`. The search doubles its step from a guess until
// it has passed the quantile, and then halves the bracket.
#define CountSearch JOIN(CountSearch_, T)
typedef struct {
  Tail target;
  T k, step, low, high;
} CountSearch;

// Guesses by Cornish and Fisher's expansion. `skew` is the third cumulant over the second.
static CountSearch TYPED(count_search)(T p, T form, T mean, T sd, T skew, T least, T most) {
  const Tail target = TYPED(eased_tail)(p, form, mean);
  const T size = TYPED(normal_deviate)(target.log_p, (T)0.5f - exp(target.log_p));
  const T z = target.is_upper ? size : -size, guess = rint(mean + sd * z + skew * (z * z - 1) / 6);
  const T k = isfinite(guess) ? fmax(fmin(guess, most - 1), least) : least;
  return (CountSearch){target, k, fmax(ceil(k * EPSILON), (T)1), least - 1, most};
}

INLINE bool TYPED(is_open)(const CountSearch* s) { return s->k > s->low && s->k < s->high; }

// Moves on from the `tail` at s->k.
INLINE void TYPED(narrow_down)(CountSearch* s, Tail tail) {
  const T log_p = TYPED(log_tail)(tail, s->target.is_upper);
  const bool reaches = s->target.is_upper ? log_p <= s->target.log_p : log_p >= s->target.log_p;
  *(reaches ? &s->high : &s->low) = s->k;
  s->k += reaches ? -s->step : s->step;
  s->step *= 2;
  if (!TYPED(is_open)(s)) s->k = floor(s->low / 2 + s->high / 2);
}

// Poisson

static T TYPED(dpois)(T k, T mean, T form) {
  return mean < 0 ? NAN : TYPED(density)(TYPED(log_poisson)(k, mean), form);
}

static T TYPED(ppois)(T x, T mean, T form) {
  if (mean < 0) return NAN;
  if (x < 0 || mean == 0 || isinf(x)) return TYPED(exactly)(x >= 0, form);
  return TYPED(pgamma)(mean, floor(x + SLACK) + 1, 1, TYPED(other_tail)(form));
}

static T TYPED(qpois)(T p, T mean, T form) {
  const Tail tail = TYPED(smaller_tail)(p, form);
  if (mean < 0 || isinf(mean)) return NAN;
  if (TYPED(is_end)(tail) || mean == 0) return TYPED(end_of)(tail, 0, mean == 0 ? 0 : INFINITY);
  CountSearch s = TYPED(count_search)(p, form, mean, sqrt(mean), 1, 0, INFINITY);
  while (TYPED(is_open)(&s)) {
    TYPED(narrow_down)(&s, TYPED(mirrored)(TYPED(gamma_tail)(s.k + 1, mean, log(mean))));
  }
  return s.high;
}

// Binomial

static T TYPED(dbinom)(T k, T n, T p, T form) {
  if (p < 0 || p > 1 || n < 0 || TYPED(is_fraction)(n)) return NAN;
  const bool is_lost = isinf(n) && p > 0;
  return TYPED(density)(is_lost ? -INFINITY : TYPED(log_binomial)(k, rint(n), p), form);
}

static T TYPED(pbinom)(T x, T n, T p, T form) {
  if (p < 0 || p > 1 || n < 0 || isinf(n) || TYPED(is_fraction)(n)) return NAN;
  const T k = floor(x + SLACK);
  if (x < 0 || k >= rint(n)) return TYPED(exactly)(x >= 0, form);
  return TYPED(pbeta)(p, k + 1, rint(n) - k, TYPED(other_tail)(form));
}

static T TYPED(qbinom)(T p, T size, T chance, T form) {
  const Tail tail = TYPED(smaller_tail)(p, form);
  if (chance < 0 || chance > 1 || size < 0 || isinf(size)) return NAN;
  const T n = rint(size), mean = n * chance;
  if (TYPED(is_end)(tail)) return TYPED(end_of)(tail, 0, n);
  if (chance == 0 || chance == 1) return mean;
  const Share share = TYPED(share)(chance);
  CountSearch s = TYPED(count_search)(p, form, mean, sqrt(mean * share.y), 1 - 2 * chance, 0, n);
  while (TYPED(is_open)(&s)) {
    TYPED(narrow_down)(&s, TYPED(mirrored)(TYPED(beta_tail)(s.k + 1, n - s.k, share)));
  }
  return s.high;
}

// Geometric

static T TYPED(dgeom)(T k, T chance, T form) {
  if (chance <= 0 || chance > 1) return NAN;
  const T log_failures = k < 0 || isinf(k) ? -INFINITY : k == 0 ? 0 : k * log1p(-chance);
  return IS_LOG(form) ? log(chance) + log_failures : chance * exp(log_failures);
}

static T TYPED(pgeom)(T x, T chance, T form) {
  if (chance <= 0 || chance > 1) return NAN;
  if (x < 0) return TYPED(exactly)(0, form);
  return TYPED(probability)((Tail){(floor(x + SLACK) + 1) * log1p(-chance), 0, 0, true}, form);
}

static T TYPED(qgeom)(T p, T chance, T form) {
  const Tail tail = TYPED(smaller_tail)(p, form);
  if (chance <= 0 || chance > 1) return NAN;
  if (TYPED(is_end)(tail) || chance == 1) return TYPED(end_of)(tail, 0, chance == 1 ? 0 : INFINITY);
  const T trials = TYPED(log_tail)(TYPED(eased_tail)(p, form, 0), true) / log1p(-chance);
  return fmax(ceil(trials) - 1, (T)0);
}

// Negative binomial, by the chance `s` of a success

static T TYPED(negative_binomial)(T k, T size, Share s, T form) {
  if (k < 0 || isinf(k)) return TYPED(density)(-INFINITY, form);
  if (size == 0 || isinf(s.log_y)) return TYPED(density)(TYPED(log_if)(k == 0), form);
  if (isinf(size) || isinf(s.log_x)) return TYPED(density)(-INFINITY, form);
  return TYPED(density)(k == 0 ? size * s.log_x : TYPED(beta_kernel)(size, k, s) - log(k), form);
}

static T TYPED(negative_binomial_tail)(T x, T size, Share s, T form) {
  if (x < 0 || isinf(x) || size == 0 || isinf(s.log_y)) return TYPED(exactly)(x >= 0, form);
  return TYPED(probability)(TYPED(beta_tail)(size, floor(x + SLACK) + 1, s), form);
}

static T TYPED(negative_binomial_quantile)(T p, T size, Share share, T form) {
  const Tail tail = TYPED(smaller_tail)(p, form);
  if (size == 0 || isinf(share.log_y)) return 0;
  if (TYPED(is_end)(tail)) return TYPED(end_of)(tail, 0, INFINITY);
  if (isinf(size) || isinf(share.log_x)) return INFINITY;
  const T failures = size * share.y;
  CountSearch s = TYPED(count_search)(p, form, failures / share.x, sqrt(failures) / share.x,
                                      (1 + share.y) / share.x, 0, INFINITY);
  while (TYPED(is_open)(&s)) TYPED(narrow_down)(&s, TYPED(beta_tail)(size, s.k + 1, share));
  return s.high;
}

INLINE bool TYPED(is_negative_binomial)(T size, T chance) {
  return chance > 0 && chance <= 1 && size >= 0;
}

static T TYPED(dnbinom)(T k, T size, T chance, T form) {
  if (!TYPED(is_negative_binomial)(size, chance)) return NAN;
  return TYPED(negative_binomial)(k, size, TYPED(share)(chance), form);
}

static T TYPED(pnbinom)(T x, T size, T chance, T form) {
  if (!TYPED(is_negative_binomial)(size, chance) || isinf(size)) return NAN;
  return TYPED(negative_binomial_tail)(x, size, TYPED(share)(chance), form);
}

static T TYPED(qnbinom)(T p, T size, T chance, T form) {
  if (size == 0 && chance == 0) return 0;
  if (!TYPED(is_negative_binomial)(size, chance)) return NAN;
  return TYPED(negative_binomial_quantile)(p, size, TYPED(share)(chance), form);
}

// Negative binomial, by its mean

INLINE Share TYPED(share_for_mean)(T size, T mean) {
  return TYPED(share_of_odds)(size / mean, log(size) - log(mean));
}

static T TYPED(dnbinom_mu)(T k, T size, T mean, T form) {
  if (mean < 0 || size < 0) return NAN;
  if (isinf(size)) return TYPED(dpois)(k, mean, form);
  return TYPED(negative_binomial)(k, size, TYPED(share_for_mean)(size, mean), form);
}

static T TYPED(pnbinom_mu)(T x, T size, T mean, T form) {
  if (mean < 0 || size < 0 || isinf(mean)) return NAN;
  if (isinf(size)) return TYPED(ppois)(x, mean, form);
  return TYPED(negative_binomial_tail)(x, size, TYPED(share_for_mean)(size, mean), form);
}

static T TYPED(qnbinom_mu)(T p, T size, T mean, T form) {
  if (size == INFINITY) return TYPED(qpois)(p, mean, form);
  if (mean == 0 || size == 0) return 0;
  if (mean < 0 || size < 0) return NAN;
  return TYPED(negative_binomial_quantile)(p, size, TYPED(share_for_mean)(size, mean), form);
}

// Hypergeometric: the white balls among those drawn from an urn

#define Urn JOIN(Urn_, T)
typedef struct {
  T white, black, drawn;
} Urn;

INLINE Urn TYPED(urn)(T white, T black, T drawn) {
  return (Urn){rint(white), rint(black), rint(drawn)};
}

INLINE bool TYPED(is_urn)(Urn u) {
  const T all = u.white + u.black;
  return u.white >= 0 && u.black >= 0 && u.drawn >= 0 && u.drawn <= all && isfinite(all);
}

INLINE T TYPED(fewest_white)(Urn u) { return fmax(u.drawn - u.black, (T)0); }
INLINE T TYPED(most_white)(Urn u) { return fmin(u.drawn, u.white); }
INLINE T TYPED(mean_white)(Urn u) { return u.drawn * (u.white / (u.white + u.black)); }

INLINE T TYPED(sd_white)(Urn u) {
  const T all = u.white + u.black;
  return sqrt(TYPED(mean_white)(u) * (u.black / all) * ((all - u.drawn) / (all - 1)));
}

// Two binomial counts given their sum, whatever their chance. This one keeps the terms small.
static T TYPED(log_urn_mass)(T k, Urn u) {
  if (u.drawn == 0) return TYPED(log_if)(k == 0);
  const T all = u.white + u.black, chance = u.drawn / all;
  return TYPED(log_binomial)(k, u.white, chance) +
         TYPED(log_binomial)(u.drawn - k, u.black, chance) -
         TYPED(log_binomial)(u.drawn, all, chance);
}

// The mass at k - 1 over that at k.
INLINE T TYPED(urn_ratio)(T k, Urn u) {
  return k / (u.white - k + 1) * ((u.black - u.drawn + k) / (u.drawn - k + 1));
}

// Where the masses change by less than 1 / this from one count to the next, there are too many to
// add up, and they are smooth enough to integrate.
#define SMOOTH_FROM (sizeof(T) == 8 ? 200 : 20)

// The lower tail at a count below the mean, as a logarithm.
static T TYPED(log_urn_tail)(T k, Urn u) {
  const T log_mass = TYPED(log_urn_mass)(k, u), sd = TYPED(sd_white)(u);
  const T slope = -log(TYPED(urn_ratio)(k + 1, u)), reach = 1 / (fabs(slope) + 1 / sd);
  T sum = 0;
  if (!(reach > SMOOTH_FROM)) {
    // The bound is for counts too large for T to tell apart.
    for (T term = 1, j = 0; term > EPSILON / 8 && j < 50 * SMOOTH_FROM; j += 1) {
      sum += term;
      term *= TYPED(urn_ratio)(k - j, u);
    }
    return log_mass + log(sum);
  }
  // The integral up to k + 1/2 by the double exponential rule, and Euler and Maclaurin's terms.
  const T step = (T)0.125f;
  for (T v = -(T)3.5f; v < 4; v += step) {
    const T decay = exp(-v), distance = reach * exp(v - decay);
    const T height = exp(TYPED(log_urn_mass)(k + (T)0.5f - distance, u) - log_mass);
    sum += height * distance * (1 + decay) * step;
  }
  const T edge = exp(TYPED(log_urn_mass)(k + (T)0.5f, u) - log_mass);
  const T third = slope * (slope * slope - 3 / (sd * sd));
  return log_mass + log(sum - edge * (slope / 24 - 7 * third / 5760));
}

// For a count from the fewest on, and below the most. An upper tail is a lower one of the black.
INLINE Tail TYPED(urn_tail)(T k, Urn u) {
  const bool is_upper = k + (T)0.5f > TYPED(mean_white)(u);
  if (is_upper) u = (Urn){u.black, u.white, u.drawn};
  return (Tail){TYPED(log_urn_tail)(is_upper ? u.drawn - k - 1 : k, u), 0, 0, is_upper};
}

static T TYPED(dhyper)(T k, T white, T black, T drawn, T form) {
  const Urn u = TYPED(urn)(white, black, drawn);
  if (TYPED(is_fraction)(white) || TYPED(is_fraction)(black) || TYPED(is_fraction)(drawn)) {
    return NAN;
  }
  return TYPED(is_urn)(u) ? TYPED(density)(TYPED(log_urn_mass)(k, u), form) : NAN;
}

static T TYPED(phyper)(T x, T white, T black, T drawn, T form) {
  const Urn u = TYPED(urn)(white, black, drawn);
  if (!TYPED(is_urn)(u)) return NAN;
  const T k = floor(x + SLACK), most = TYPED(most_white)(u);
  if (k < TYPED(fewest_white)(u) || k >= most) return TYPED(exactly)(k >= most, form);
  return TYPED(probability)(TYPED(urn_tail)(k, u), form);
}

static T TYPED(qhyper)(T p, T white, T black, T drawn, T form) {
  const Tail tail = TYPED(smaller_tail)(p, form);
  const Urn u = TYPED(urn)(white, black, drawn);
  if (!TYPED(is_urn)(u)) return NAN;
  const T fewest = TYPED(fewest_white)(u), most = TYPED(most_white)(u);
  if (TYPED(is_end)(tail) || fewest == most) return TYPED(end_of)(tail, fewest, most);
  CountSearch s =
      TYPED(count_search)(p, form, TYPED(mean_white)(u), TYPED(sd_white)(u), 0, fewest, most);
  while (TYPED(is_open)(&s)) TYPED(narrow_down)(&s, TYPED(urn_tail)(s.k, u));
  return s.high;
}
