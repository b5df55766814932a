// How values of type VALUE reduce to one of type RESULT. REDUCE_<name> picks a reducer, which is
//   Partial                       what it knows of a run of values, none of them missing
//   nothing()                     the Partial of no values
//   lift(value, position)         of one
//   combine(a, b)                 of two runs
//   conclude(partial, &warnings)  the result
// One with HAS_OWN_RUNS has a faster way through a run of values, which may have to start again:
//   extend_run(partial, value, position, is_rerun)
//   restart_run(&partial)         whether it has to

#if defined(REDUCE_sum) || defined(REDUCE_mean)

typedef struct {
  VALUE sum, lost;  // the second is what rounding took from the first
  long count;
} Partial;

// A sum that overflows goes on in larger units, and says so by this bit of its count.
#define IN_UNITS (1L << 62)
#define UNIT ((VALUE)0x1p48f)

INLINE Partial nothing(void) { return (Partial){0, 0, 0}; }

// Adding minus zero changes nothing, so the compiler leaves it out.
INLINE Partial lift(VALUE value, long position) { return (Partial){value, -(VALUE)0, 1}; }

INLINE Partial in_units(Partial p) {
  const VALUE factor = p.count & IN_UNITS ? 1 : 1 / UNIT;
  return (Partial){p.sum * factor, p.lost * factor, p.count & ~IN_UNITS};
}

// Knuth's.
INLINE Partial two_sum(Partial a, Partial b) {
  const VALUE sum = a.sum + b.sum, of_b = sum - a.sum;
  const VALUE lost = (a.sum - (sum - of_b)) + (b.sum - of_b);
  return (Partial){sum, a.lost + b.lost + lost, a.count + b.count};
}

INLINE Partial combine(Partial a, Partial b) {
  if (((a.count | b.count) & IN_UNITS) || isinf(a.sum + b.sum)) {
    a = in_units(a), b = in_units(b);
    a.count |= IN_UNITS;
  }
  return two_sum(a, b);
}

// Watching for overflow at every value would cost a quarter of a sum's speed.
#define HAS_OWN_RUNS

INLINE Partial extend_run(Partial p, VALUE value, long position, bool is_rerun) {
  return two_sum(p, lift(value * (is_rerun ? 1 / UNIT : 1), position));
}

INLINE bool restart_run(Partial* p) {
  if (isfinite(p->sum) || (p->count & IN_UNITS)) return false;
  *p = (Partial){0, 0, IN_UNITS};
  return true;
}

INLINE RESULT conclude(Partial p, int* warnings) {
  const VALUE unit = p.count & IN_UNITS ? UNIT : 1, lost = isfinite(p.lost) ? p.lost : 0;
#ifdef REDUCE_sum
  return (p.sum + lost) * unit;
#else
  const VALUE count = p.count & ~IN_UNITS, mean = p.sum / count;
  return isfinite(mean) ? (mean + (fma(-mean, count, p.sum) + lost) / count) * unit : mean;
#endif
}

#elif defined(REDUCE_integer_sum)

typedef long Partial;

INLINE Partial nothing(void) { return 0; }
INLINE Partial lift(VALUE value, long position) { return value; }
INLINE Partial combine(Partial a, Partial b) { return a + b; }

INLINE RESULT conclude(Partial p, int* warnings) {
#ifdef OVERFLOW_FLAG
  if (narrow(p) == NA_int) *warnings |= OVERFLOW_FLAG;
  return narrow(p);
#else
  return p;
#endif
}

#elif defined(REDUCE_prod)

// Keeping the exponent apart lets a product pass through sizes that the type cannot hold. Roundings
// near 1 all lean one way, so what they take is kept too.
typedef struct {
  VALUE fraction, lost;
  long exponent;
} Partial;

INLINE Partial nothing(void) { return (Partial){1, 0, 0}; }

INLINE Partial lift(VALUE value, long position) {
  int exponent;
  const VALUE fraction = frexp(value, &exponent);
  return isfinite(value) ? (Partial){fraction, 0, exponent} : (Partial){value, 0, 0};
}

// Fractions are from 1/2 to 1 in size, so one doubling brings their product back there.
INLINE Partial combine(Partial a, Partial b) {
  const VALUE product = a.fraction * b.fraction;
  const VALUE lost =
      fma(a.fraction, b.lost, fma(a.lost, b.fraction, fma(a.fraction, b.fraction, -product)));
  const VALUE fraction = isnormal(product) ? product + lost : product;
  const int shift = fabs(fraction) < (VALUE)0.5f;
  const VALUE factor = shift ? 2 : 1;
  return (Partial){fraction * factor, (lost - (fraction - product)) * factor,
                   a.exponent + b.exponent - shift};
}

INLINE RESULT conclude(Partial p, int* warnings) {
  if (p.fraction == 0 || !isfinite(p.fraction)) return p.fraction;
  return ldexp(p.fraction, (int)clamp(p.exponent, -2000L, 2000L));
}

#elif defined(REDUCE_complex_prod)

typedef VALUE Partial;

INLINE Partial nothing(void) { return (VALUE)(1, 0); }
INLINE Partial lift(VALUE value, long position) { return value; }
INLINE Partial combine(Partial a, Partial b) { return a.x * b + a.y * (VALUE)(-b.y, b.x); }
INLINE RESULT conclude(Partial p, int* warnings) { return p; }

#elif defined(REDUCE_any) || defined(REDUCE_all)

// One TRUE settles any(), and one FALSE settles all(), whatever is missing.
typedef int Partial;
#define SETTLED(p) (p)

#ifdef REDUCE_any
#define SETTLING 1
#else
#define SETTLING 0
#endif

INLINE Partial nothing(void) { return 0; }
INLINE Partial lift(VALUE value, long position) { return (value != 0) == SETTLING; }
INLINE Partial combine(Partial a, Partial b) { return a | b; }
INLINE RESULT conclude(Partial p, int* warnings) { return p == SETTLING; }

#else

// The least or greatest value, or its position counted from 1. NA if there is none.
typedef struct {
  VALUE value;
  long position;
} Partial;

#if defined(REDUCE_min) || defined(REDUCE_which_min)
#define BEATS <
#else
#define BEATS >
#endif

#ifdef REDUCE_which_max_last
#define WINS_TIE >
#else
#define WINS_TIE <
#endif

INLINE Partial nothing(void) { return (Partial){0, 0}; }
INLINE Partial lift(VALUE value, long position) { return (Partial){value, position + 1}; }

INLINE Partial combine(Partial a, Partial b) {
  const bool better =
      b.value BEATS a.value || (b.value == a.value && b.position WINS_TIE a.position);
  return a.position == 0 || (b.position != 0 && better) ? b : a;
}

// The positions of a run rise, so they need no comparing.
#define HAS_OWN_RUNS
#define restart_run(p) false

INLINE Partial extend_run(Partial p, VALUE value, long position, bool is_rerun) {
  const bool better =
      (p.position == 0) | (value BEATS p.value) | ((value == p.value) & (1 WINS_TIE 0));
  return (Partial){better ? value : p.value, better ? position + 1 : p.position};
}

INLINE RESULT conclude(Partial p, int* warnings) {
#if defined(REDUCE_min) || defined(REDUCE_max)
  return p.position == 0 ? NA(RESULT) : p.value;
#else
  return p.position == 0 ? NA(RESULT) : p.position;
#endif
}

#endif

#ifndef SETTLED
#define SETTLED(p) false
#endif

#ifndef HAS_OWN_RUNS
#define extend_run(p, value, position, is_rerun) combine(p, lift(value, position))
#define restart_run(p) false
#endif

// A Partial, and which missing values its run had.
typedef struct {
  Partial partial;
  int missing;
} State;

#define SAW_NAN 1
#define SAW_NA 2

// The host allows this much for each, as kStateBytes.
typedef char state_fits[sizeof(State) <= 32 ? 1 : -1];

INLINE State empty_state(void) { return (State){nothing(), 0}; }

INLINE State merge(State a, State b) {
  return (State){combine(a.partial, b.partial), a.missing | b.missing};
}

INLINE State add_missing(State state, VALUE value) {
  return (State){state.partial, state.missing | (IS_NA(VALUE, value) ? SAW_NA : SAW_NAN)};
}

INLINE State add_value(State state, VALUE value, long position) {
  if (IS_MISSING(VALUE, value)) return add_missing(state, value);
  return (State){combine(state.partial, lift(value, position)), state.missing};
}

// The same for a state that began empty, and that restart_run() sees before anything else reads it.
INLINE State add_to_run(State state, VALUE value, long position, bool is_rerun) {
  if (IS_MISSING(VALUE, value)) return add_missing(state, value);
  return (State){extend_run(state.partial, value, position, is_rerun), state.missing};
}

INLINE RESULT finish(State state, bool skip_missing, int* warnings) {
  if (skip_missing || state.missing == 0 || SETTLED(state.partial))
    return conclude(state.partial, warnings);
  return state.missing & SAW_NA ? NA(RESULT) : NOT_A_NUMBER(RESULT);
}

// Merges the states of `lanes` work-items, `gap` apart, into the first of them. The order is
// fixed, so results repeat exactly.
INLINE State merge_lanes(State own, __local State* states, int lane, int lanes, int gap) {
  const int id = get_local_id(0);
  for (int distance = lanes / 2; distance > 0; distance /= 2) {
    if (lane >= distance && lane < 2 * distance) states[id] = own;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane < distance) own = merge(own, states[id + distance * gap]);
  }
  return own;
}
