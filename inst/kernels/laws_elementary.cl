// The laws whose tails and quantiles are elementary functions or the normal law's, on laws.cl.

// Uniform

static T TYPED(dunif)(T x, T least, T most, T form) {
  if (most <= least) return NAN;
  if (x < least || x > most) return TYPED(density)(-INFINITY, form);
  return IS_LOG(form) ? -log(most - least) : 1 / (most - least);
}

static T TYPED(punif)(T x, T least, T most, T form) {
  if (most < least || isinf(least) || isinf(most)) return NAN;
  if (x >= most || x <= least) return TYPED(exactly)(x >= most, form);
  const T below = (x - least) / (most - least), above = (most - x) / (most - least);
  const T p = IS_UPPER(form) ? above : below, other = IS_UPPER(form) ? below : above;
  return !IS_LOG(form) ? p : p < other ? log(p) : log1p(-other);
}

static T TYPED(qunif)(T p, T least, T most, T form) {
  if (isnan(TYPED(smaller_tail)(p, form).log_p) || most < least) return NAN;
  if (isinf(least) || isinf(most)) return NAN;
  const T lower = IS_LOG(form) ? (IS_UPPER(form) ? -expm1(p) : exp(p)) : IS_UPPER(form) ? 1 - p : p;
  return least + lower * (most - least);
}

// Cauchy

static T TYPED(dcauchy)(T x, T location, T scale, T form) {
  if (scale <= 0) return NAN;
  const T root = hypot(TYPED(score)(x, location, scale), (T)1);
  return IS_LOG(form) ? -log(PI) - log(scale) - 2 * log(root) : 1 / PI / root / (scale * root);
}

static T TYPED(pcauchy)(T x, T location, T scale, T form) {
  if (scale <= 0) return NAN;
  const T z = TYPED(score)(x, location, scale), smaller = atan2((T)1, fabs(z)) / PI;
  if ((z > 0) == IS_UPPER(form)) return IS_LOG(form) ? log(smaller) : smaller;
  return IS_LOG(form) ? log1p(-smaller) : 1 - smaller;
}

static T TYPED(qcauchy)(T p, T location, T scale, T form) {
  const Tail tail = TYPED(smaller_tail)(p, form);
  if (isnan(tail.log_p) || scale < 0 || isinf(scale)) return NAN;
  if (scale == 0) return location;
  const T middle = TYPED(from_middle)(p, form);
  const T smaller = IS_LOG(form) ? exp(tail.log_p) : fmin(p, 1 - p);
  const T z = middle < (T)0.25f ? TYPED(tan_pi)(middle) : 1 / TYPED(tan_pi)(smaller);
  return z == 0 ? location : location + scale * (tail.is_upper ? z : -z);
}

// Log-normal

static T TYPED(dlnorm)(T x, T mean, T sd, T form) {
  if (sd < 0) return NAN;
  if (x <= 0) return TYPED(density)(TYPED(log_if)(false), form);
  return TYPED(density)(TYPED(normal_density)(log(x), mean, sd, true) - log(x), form);
}

static T TYPED(plnorm)(T x, T mean, T sd, T form) {
  if (sd < 0) return NAN;
  if (x <= 0) return TYPED(exactly)(0, form);
  const T z = (IS_UPPER(form) ? -1 : 1) * TYPED(standardise)(log(x), mean, sd, true);
  return IS_LOG(form) ? TYPED(log_normal)(z) : TYPED(normal)(z);
}

static T TYPED(qlnorm)(T p, T mean, T sd, T form) { return exp(TYPED(qnorm)(p, mean, sd, form)); }

// Weibull: (x / scale)^shape is exponential. The quotient may be out of range where that is not.

INLINE T TYPED(log_quotient)(T x, T scale) {
  return isnormal(x / scale) ? log(x / scale) : log(x) - log(scale);
}

INLINE T TYPED(weibull_hazard)(T x, T shape, T scale) {
  return isnormal(x / scale) ? pow(x / scale, shape) : exp(shape * TYPED(log_quotient)(x, scale));
}

static T TYPED(dweibull)(T x, T shape, T scale, T form) {
  if (shape <= 0 || scale <= 0) return NAN;
  if (x <= 0 || isinf(x)) return TYPED(dgamma)(x == 0 ? 0 : -1, shape, scale, form);
  const T log_hazard = x == scale ? 0 : shape * TYPED(log_quotient)(x, scale);
  return TYPED(density)(log_hazard - TYPED(weibull_hazard)(x, shape, scale) + log(shape) - log(x),
                        form);
}

static T TYPED(pweibull)(T x, T shape, T scale, T form) {
  if (shape <= 0 || scale <= 0) return NAN;
  if (x <= 0) return TYPED(exactly)(0, form);
  const T hazard = TYPED(weibull_hazard)(x, shape, scale);
  const bool underflows = hazard < JOIN(LEAST_, T);
  return TYPED(probability)(
      (Tail){underflows ? shape * TYPED(log_quotient)(x, scale) : -hazard, 0, 0, !underflows},
      form);
}

static T TYPED(qweibull)(T p, T shape, T scale, T form) {
  const Tail tail = TYPED(smaller_tail)(p, form);
  if (shape <= 0 || scale <= 0) return NAN;
  if (TYPED(is_end)(tail)) return TYPED(end_of)(tail, 0, INFINITY);
  const T hazard = -TYPED(log_tail)(tail, true);
  return scale * (isnormal(hazard) ? pow(hazard, 1 / shape) : exp(tail.log_p / shape));
}
