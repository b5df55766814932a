#include "fuse/ops.h"

#include "core/error.h"

namespace gpumat {
namespace {

constexpr Op arithmetic(std::string_view name, std::string_view code, std::string_view integer) {
  return {name, 2, Takes::number, Gives::same, Missing::arithmetic, code, integer};
}

constexpr Op number(std::string_view name, int arity, std::string_view code,
                    std::string_view integer = {}, Missing missing = Missing::passes) {
  return {name, arity, Takes::number, Gives::same, missing, code, integer};
}

constexpr Op real(std::string_view name, int arity, std::string_view code,
                  Missing missing = Missing::passes) {
  return {name, arity, Takes::real, Gives::same, missing, code};
}

// A function with arguments for which it has no value.
constexpr Op partial(std::string_view name, std::string_view code, int arity = 1) {
  return real(name, arity, code, Missing::warns_of_nan);
}

// It gives a whole number back as it is.
constexpr Op rounding(std::string_view name, int arity, std::string_view code) {
  return {name, arity, Takes::whole, Gives::same, Missing::passes, code};
}

constexpr Op comparison(std::string_view name, std::string_view code) {
  return {name, 2, Takes::number, Gives::logical, Missing::passes, code};
}

constexpr Op test(std::string_view name, std::string_view code, std::string_view integer) {
  return {name, 1, Takes::number, Gives::logical, Missing::in_code, code, integer};
}

constexpr Op logic(std::string_view name, int arity, std::string_view code) {
  return {name, arity, Takes::logical, Gives::logical, Missing::in_code, code};
}

constexpr Op extreme(std::string_view name, std::string_view code) {
  return number(name, 2, code, {}, Missing::in_code);
}

constexpr Op from(const Library& library, Op op, int cost = 1) {
  op.library = library;
  op.cost = cost;
  return op;
}

constexpr Op math(const Op& op) { return from({"math.cl"}, op); }

constexpr int kDensity = 20, kTail = 200, kQuantile = 2000;

// A non-central law is a mixture of about this many central ones.
constexpr int kMixed = 50;

constexpr Op special(const char* file, std::string_view name, std::string_view code, int cost) {
  return from({"math.cl", "densities.cl", file}, partial(name, code, 2), cost);
}

// Its last argument is a form, as laws.cl describes. `file` builds on that one.
constexpr Op law(std::string_view name, int arity, std::string_view code, int cost,
                 const char* file = nullptr) {
  return from({"math.cl", "densities.cl", "tails.cl", "laws.cl", file}, partial(name, code, arity),
              cost);
}

constexpr Op elementary(std::string_view name, std::string_view code, int cost = 1) {
  return law(name, 4, code, cost, "laws_elementary.cl");
}

constexpr Op discrete(std::string_view name, int arity, std::string_view code, int cost) {
  return law(name, arity, code, cost, "laws_discrete.cl");
}

constexpr Op noncentral(std::string_view name, int arity, std::string_view code, int cost) {
  return law(name, arity, code, kMixed * cost, "laws_noncentral.cl");
}

constexpr Op draw(std::string_view name, int arity, std::string_view code) {
  return from({"philox.cl", "draws.cl"},
              {name, arity, Takes::stream, Gives::same, Missing::warns_of_nan, code});
}

constexpr Op by_rejection(std::string_view name, int arity, std::string_view code) {
  return from({"philox.cl", "draws.cl", "densities.cl", "rejection.cl"}, draw(name, arity, code),
              kTail);
}

// Names that R does not have are variants that an argument picks, or steps of other operations.
constexpr Op kOps[] = {
    arithmetic("+", "a + b", "narrow((long)a + b)"),
    arithmetic("-", "a - b", "narrow((long)a - b)"),
    arithmetic("*", "a * b", "narrow((long)a * b)"),
    real("/", 2, "a / b", Missing::arithmetic),
    math(real("^", 2, "TYPED(power)(a, b)", Missing::in_code)),
    real("square", 1, "a * a", Missing::arithmetic),
    math(number("%%", 2, "TYPED(modulo)(a, b)", "int_modulo(a, b)", Missing::in_code)),
    math(number("%/%", 2, "TYPED(floor_divide)(a, b)", "int_floor_divide(a, b)")),
    number("+", 1, "a"),
    number("-", 1, "-a", "a == NA_int ? a : -a", Missing::in_code),

    comparison("==", "a == b"),
    comparison("!=", "a != b"),
    comparison("<", "a < b"),
    comparison("<=", "a <= b"),
    comparison(">", "a > b"),
    comparison(">=", "a >= b"),

    logic("!", 1, "a == NA_int ? a : !a"),
    logic("&", 2, "!a || !b ? 0 : a == NA_int ? a : b"),
    logic("|", 2, "a == 1 || b == 1 ? 1 : a == NA_int ? a : b"),
    logic("is_true", 1, "a == 1"),

    test("is.na", "isnan(a)", "a == NA_int"),
    test("is.nan", "isnan(a) && !IS_NA(T, a)", "0"),
    test("is.finite", "isfinite(a)", "a != NA_int"),
    test("is_not_zero", "a != 0", "a != 0"),
    test("is.infinite", "isinf(a) != 0", "0"),

    extreme("pmax", "IS_MISSING(T, b) || (!IS_MISSING(T, a) && b > a) ? b : a"),
    extreme("pmin", "IS_MISSING(T, b) || (!IS_MISSING(T, a) && b < a) ? b : a"),
    extreme("pmax_skipping", "IS_MISSING(T, a) || (!IS_MISSING(T, b) && b > a) ? b : a"),
    extreme("pmin_skipping", "IS_MISSING(T, a) || (!IS_MISSING(T, b) && b < a) ? b : a"),
    {"ifelse", 3, Takes::choice, Gives::same, Missing::in_code, "a == NA_int ? NA(T) : a ? b : c"},

    real("Re", 1, "a"),
    real("Im", 1, "0", Missing::in_code),
    real("Mod", 1, "fabs(a)"),
    real("Arg", 1, "a < 0 ? PI : 0"),
    real("Conj", 1, "a"),
    {"complex", 2, Takes::real, Gives::complex, Missing::in_code, "(JOIN(T, 2))(a, b)"},

    number("abs", 1, "fabs(a)", "abs(a)"),
    real("sign", 1, "(a > 0) - (a < 0)"),
    rounding("floor", 1, "floor(a)"),
    rounding("ceiling", 1, "ceil(a)"),
    rounding("trunc", 1, "trunc(a)"),
    math(rounding("round", 2, "TYPED(round_to)(a, b)")),
    math(real("signif", 2, "TYPED(round_significant)(a, b)")),

    real("exp", 1, "exp(a)"),
    real("expm1", 1, "expm1(a)"),
    partial("sqrt", "sqrt(a)"),
    partial("log", "log(a)"),
    math(partial("log", "TYPED(log_base)(a, b)", 2)),
    math(partial("log2", "TYPED(log_two)(a)")),
    math(partial("log10", "TYPED(log_ten)(a)")),
    partial("log1p", "log1p(a)"),

    partial("sin", "sin(a)"),
    partial("cos", "cos(a)"),
    partial("tan", "tan(a)"),
    partial("sinpi", "sinpi(a)"),
    partial("cospi", "cospi(a)"),
    math(partial("tanpi", "TYPED(tan_pi)(a)")),
    partial("asin", "asin(a)"),
    partial("acos", "acos(a)"),
    real("atan", 1, "atan(a)"),
    partial("atan2", "atan2(a, b)", 2),
    real("sinh", 1, "sinh(a)"),
    real("cosh", 1, "cosh(a)"),
    real("tanh", 1, "tanh(a)"),
    real("asinh", 1, "asinh(a)"),
    partial("acosh", "acosh(a)"),
    partial("atanh", "atanh(a)"),

    math(partial("gamma", "TYPED(gamma)(a)")),
    math(real("lgamma", 1, "TYPED(log_gamma)(a)")),
    math(partial("digamma", "TYPED(digamma)(a)")),
    math(real("trigamma", 1, "TYPED(trigamma)(a)")),
    special("special.cl", "psigamma", "TYPED(polygamma)(a, rint(b))", kTail),
    special("special.cl", "beta", "TYPED(beta)(a, b)", kDensity),
    special("special.cl", "lbeta", "TYPED(log_beta)(a, b)", kDensity),
    special("special.cl", "choose", "TYPED(choose)(a, TYPED(whole)(b, warnings))", kDensity),
    special("special.cl", "lchoose", "TYPED(log_choose)(a, TYPED(whole)(b, warnings))", kDensity),
    special("bessel.cl", "besselI", "TYPED(bessel_i)(a, b, false)", kTail),
    special("bessel.cl", "scaled_besselI", "TYPED(bessel_i)(a, b, true)", kTail),
    special("bessel.cl", "besselK", "TYPED(bessel_k)(a, b, false)", kTail),
    special("bessel.cl", "scaled_besselK", "TYPED(bessel_k)(a, b, true)", kTail),

    math(partial("logistic_score", "TYPED(standardise)(a, b, c, false)", 3)),
    real("plogis", 1, "1 / (1 + exp(-a))"),
    math(real("log_plogis", 1, "TYPED(log_logistic)(a)")),
    math(partial("normal_score", "TYPED(standardise)(a, b, c, true)", 3)),
    math(real("pnorm", 1, "TYPED(normal)(a)")),
    math(real("log_pnorm", 1, "TYPED(log_normal)(a)")),
    math(partial("dnorm", "TYPED(normal_density)(a, b, c, false)", 3)),
    math(partial("log_dnorm", "TYPED(normal_density)(a, b, c, true)", 3)),

    law("qnorm", 4, "TYPED(qnorm)(a, b, c, d)", kDensity),
    law("dlogis", 4, "TYPED(dlogis)(a, b, c, d)", 1),
    law("qlogis", 4, "TYPED(qlogis)(a, b, c, d)", 1),
    law("dexp", 3, "TYPED(dexp)(a, b, c)", 1),
    law("pexp", 3, "TYPED(pexp)(a, b, c)", 1),
    law("qexp", 3, "TYPED(qexp)(a, b, c)", 1),
    law("dgamma", 4, "TYPED(dgamma)(a, b, c, d)", kDensity),
    law("pgamma", 4, "TYPED(pgamma)(a, b, c, d)", kTail),
    law("qgamma", 4, "TYPED(qgamma)(a, b, c, d)", kQuantile),
    law("dbeta", 4, "TYPED(dbeta)(a, b, c, d)", kDensity),
    law("pbeta", 4, "TYPED(pbeta)(a, b, c, d)", kTail),
    law("qbeta", 4, "TYPED(qbeta)(a, b, c, d)", kQuantile),
    law("dt", 3, "TYPED(dt)(a, b, c)", kDensity),
    law("pt", 3, "TYPED(pt)(a, b, c)", kTail),
    law("qt", 3, "TYPED(qt)(a, b, c)", kQuantile),
    law("df", 4, "TYPED(df)(a, b, c, d)", kDensity),
    law("pf", 4, "TYPED(pf)(a, b, c, d)", kTail),
    law("qf", 4, "TYPED(qf)(a, b, c, d)", kQuantile),

    elementary("dunif", "TYPED(dunif)(a, b, c, d)"),
    elementary("punif", "TYPED(punif)(a, b, c, d)"),
    elementary("qunif", "TYPED(qunif)(a, b, c, d)"),
    elementary("dcauchy", "TYPED(dcauchy)(a, b, c, d)"),
    elementary("pcauchy", "TYPED(pcauchy)(a, b, c, d)"),
    elementary("qcauchy", "TYPED(qcauchy)(a, b, c, d)"),
    elementary("dlnorm", "TYPED(dlnorm)(a, b, c, d)"),
    elementary("plnorm", "TYPED(plnorm)(a, b, c, d)"),
    elementary("qlnorm", "TYPED(qlnorm)(a, b, c, d)", kDensity),
    elementary("dweibull", "TYPED(dweibull)(a, b, c, d)"),
    elementary("pweibull", "TYPED(pweibull)(a, b, c, d)"),
    elementary("qweibull", "TYPED(qweibull)(a, b, c, d)"),

    discrete("dpois", 3, "TYPED(dpois)(TYPED(count)(a, warnings), b, c)", kDensity),
    discrete("ppois", 3, "TYPED(ppois)(a, b, c)", kTail),
    discrete("qpois", 3, "TYPED(qpois)(a, b, c)", kQuantile),
    discrete("dbinom", 4, "TYPED(dbinom)(TYPED(count)(a, warnings), b, c, d)", kDensity),
    discrete("pbinom", 4, "TYPED(pbinom)(a, b, c, d)", kTail),
    discrete("qbinom", 4, "TYPED(qbinom)(a, b, c, d)", kQuantile),
    discrete("dgeom", 3, "TYPED(dgeom)(TYPED(count)(a, warnings), b, c)", 1),
    discrete("pgeom", 3, "TYPED(pgeom)(a, b, c)", 1),
    discrete("qgeom", 3, "TYPED(qgeom)(a, b, c)", 1),
    discrete("dnbinom", 4, "TYPED(dnbinom)(TYPED(count)(a, warnings), b, c, d)", kDensity),
    discrete("pnbinom", 4, "TYPED(pnbinom)(a, b, c, d)", kTail),
    discrete("qnbinom", 4, "TYPED(qnbinom)(a, b, c, d)", kQuantile),
    discrete("dnbinom_mu", 4, "TYPED(dnbinom_mu)(TYPED(count)(a, warnings), b, c, d)", kDensity),
    discrete("pnbinom_mu", 4, "TYPED(pnbinom_mu)(a, b, c, d)", kTail),
    discrete("qnbinom_mu", 4, "TYPED(qnbinom_mu)(a, b, c, d)", kQuantile),
    discrete("dhyper", 5, "TYPED(dhyper)(TYPED(count)(a, warnings), b, c, d, e)", kDensity),
    discrete("phyper", 5, "TYPED(phyper)(a, b, c, d, e)", kTail),
    discrete("qhyper", 5, "TYPED(qhyper)(a, b, c, d, e)", kQuantile),

    noncentral("dchisq_ncp", 4, "TYPED(dchisq_ncp)(a, b, c, d)", kTail),
    noncentral("pchisq_ncp", 4, "TYPED(pchisq_ncp)(a, b, c, d)", kTail),
    noncentral("qchisq_ncp", 4, "TYPED(qchisq_ncp)(a, b, c, d)", kQuantile),
    noncentral("dbeta_ncp", 5, "TYPED(dbeta_ncp)(a, b, c, d, e)", kTail),
    noncentral("pbeta_ncp", 5, "TYPED(pbeta_ncp)(a, b, c, d, e)", kTail),
    noncentral("qbeta_ncp", 5, "TYPED(qbeta_ncp)(a, b, c, d, e)", kQuantile),
    noncentral("df_ncp", 5, "TYPED(df_ncp)(a, b, c, d, e)", kTail),
    noncentral("pf_ncp", 5, "TYPED(pf_ncp)(a, b, c, d, e)", kTail),
    noncentral("qf_ncp", 5, "TYPED(qf_ncp)(a, b, c, d, e)", kQuantile),
    noncentral("dt_ncp", 4, "TYPED(dt_ncp)(a, b, c, d)", kTail),
    noncentral("pt_ncp", 4, "TYPED(pt_ncp)(a, b, c, d)", kTail),
    noncentral("qt_ncp", 4, "TYPED(qt_ncp)(a, b, c, d)", kQuantile),

    from({"philox.cl"},
         {"sample", 2, Takes::stream, Gives::same, Missing::passes, "draw_position(a, b)"}),
    draw("runif", 3, "TYPED(draw_uniform)(a, b, c)"),
    draw("rnorm", 3, "TYPED(draw_normal)(a, b, c)"),
    draw("rexp", 2, "TYPED(draw_exponential)(a, b)"),
    by_rejection("rtruncnorm", 5, "TYPED(draw_truncated_normal)(a, b, c, d, e)"),
    by_rejection("rgamma", 3, "TYPED(draw_gamma)(a, b, c)"),
    by_rejection("rbeta", 3, "TYPED(draw_beta)(a, b, c)"),
    by_rejection("rt", 2, "TYPED(draw_t)(a, b)"),
    by_rejection("rpois", 2, "TYPED(draw_poisson)(a, b)"),
    by_rejection("rbinom", 3, "TYPED(draw_binomial)(a, b, c)"),
};

}  // namespace

const Op& find_op(std::string_view name, int arity) {
  for (const Op& op : kOps) {
    if (op.arity == arity && op.name == name) return op;
  }
  throw ArgumentError(text("`", name, "` does not take ", arity, " device arguments."));
}

}  // namespace gpumat
