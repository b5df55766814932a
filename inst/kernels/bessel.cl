// The modified Bessel functions of any real order, on densities.cl. Each is a sum of positive terms
// around the largest, so nothing cancels, and the cost does not grow with the order.

// The logarithm of the largest value of e^(nu t - x (cosh(t) - 1)). `radius` is hypot(x, nu).
INLINE T TYPED(bessel_exponent)(T x, T nu, T radius) {
  const T t = isinf(nu / x) ? log((T)2) + log(nu) - log(x) : asinh(nu / x);
  return nu * (t - nu / 2 / (radius / 2 + x / 2));
}

// From this radius on, four terms of Debye's expansion are enough.
#define DEBYE_FROM (sizeof(T) == 8 ? 2000 : 40)

// The logarithm of e^-x I for a `sign` of 1, and of e^x K for -1, but for a constant.
static T TYPED(debye)(T x, T nu, T radius, int sign) {
  if (isinf(radius)) return -sign * INFINITY;
  const T q = nu / radius * (nu / radius), r = sign * radius;
  const T first = (3 - 5 * q) / 24, second = (81 - q * (462 - 385 * q)) / 1152;
  const T third = (30375 - q * (369603 - q * (765765 - 425425 * q))) / 414720;
  return log1p((first + (second + third / r) / r) / r) - log(radius) / 2 -
         sign * TYPED(bessel_exponent)(x, nu, radius);
}

// K for an order below a half and an x whose square is negligible. The two leading terms of its
// series are joined in a sinh(), since they cancel as the order goes to 0.
static T TYPED(bessel_k_near_zero)(T x, T order) {
  const T nu = fmax(order, EPSILON);
  const T above = TYPED(log_rising)(1, nu), below = TYPED(log_rising)(1, -nu);
  return exp((above + below) / 2) * sinh(nu * (log((T)2) - log(x)) + (above - below) / 2) / nu;
}

// log(e^x K). K is half the integral of e^(nu t - x cosh(t)) over all t, for which the trapezoidal
// rule converges geometrically. Its error is the integrand's Fourier transform at 2 pi / step.
static T TYPED(log_scaled_bessel_k)(T x, T nu) {
  if (nu < (T)0.5f && x * x < EPSILON / 64) return log(TYPED(bessel_k_near_zero)(x, nu)) + x;
  const T radius = hypot(x, nu), digits = -log(EPSILON);
  if (radius > DEBYE_FROM) return TYPED(debye)(x, nu, radius, -1) + log(PI / 2) / 2;
  const T step = 2 * PI / (2 / PI * digits + sqrt(2 * digits * radius));
  const T bend = x / 2 * x / (radius + nu), growth = expm1(step), decay = expm1(-step);
  // At a distance s from the peak, `up` is e^s - 1 and `down` is e^-s - 1.
  T sum = 1, up = 0, down = 0, left = 1;
  for (T node = 1; left > EPSILON / 8; node += 1) {
    up = fma(up, growth, up + growth);
    down = fma(down, decay, down + decay);
    const T s = node * step, shared = bend * up * down;
    left = exp(shared - nu * (down + s));
    sum += left + exp(shared - nu * (up - s));
  }
  return TYPED(bessel_exponent)(x, nu, radius) + log(sum * step / 2);
}

static T TYPED(bessel_k)(T x, T order, bool is_scaled) {
  if (x < 0) return NAN;
  if (isinf(x)) return 0;
  if (x == 0) return INFINITY;
  return exp(TYPED(log_scaled_bessel_k)(x, fabs(order)) - (is_scaled ? 0 : x));
}

// log(e^-x I). The terms of its series are products of two Poisson masses with the mean x / 2.
static T TYPED(log_scaled_bessel_i)(T x, T nu) {
  const T radius = hypot(x, nu);
  if (radius > DEBYE_FROM) return TYPED(debye)(x, nu, radius, 1) - log(2 * PI) / 2;
  const T mean = x / 2, peak = floor((radius - nu) / 2);
  T sum = 1, term = 1;
  for (T k = peak + 1; term > EPSILON / 8; k += 1) sum += term *= mean * mean / (k * (k + nu));
  term = 1;
  for (T k = peak; k > 0 && term > EPSILON / 8; k -= 1) sum += term *= k * (k + nu) / (mean * mean);
  return TYPED(log_poisson)(peak, mean) + TYPED(log_poisson)(peak + nu, mean) + log(sum);
}

static T TYPED(bessel_i)(T x, T order, bool is_scaled) {
  if (x < 0 || order == -INFINITY) return NAN;
  if (isinf(x)) return is_scaled ? 0 : INFINITY;
  const T nu = fabs(order), value = exp(TYPED(log_scaled_bessel_i)(x, nu) + (is_scaled ? 0 : x));
  if (order >= 0 || nu == floor(nu)) return value;
  const T k = x == 0 ? INFINITY : exp(TYPED(log_scaled_bessel_k)(x, nu) - (is_scaled ? 2 * x : x));
  return value + 2 / PI * sinpi(nu) * k;
}
