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

// Its last argument is a form, as laws.cl describes.
constexpr Op law(std::string_view name, int arity, std::string_view code, int cost) {
  return from({"math.cl", "densities.cl", "tails.cl", "laws.cl"}, partial(name, code, arity), cost);
}

constexpr int kDensity = 20, kTail = 200, kQuantile = 2000;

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
    law("dpois", 3, "TYPED(dpois)(TYPED(count)(a, warnings), b, c)", kDensity),
    law("ppois", 3, "TYPED(ppois)(a, b, c)", kTail),
    law("dbinom", 4, "TYPED(dbinom)(TYPED(count)(a, warnings), b, c, d)", kDensity),
    law("pbinom", 4, "TYPED(pbinom)(a, b, c, d)", kTail),
    law("dnbinom", 4, "TYPED(dnbinom)(TYPED(count)(a, warnings), b, c, d)", kDensity),
    law("dnbinom_mu", 4, "TYPED(dnbinom_mu)(TYPED(count)(a, warnings), b, c, d)", kDensity),

    from({"philox.cl"},
         {"sample", 2, Takes::stream, Gives::same, Missing::passes, "draw_position(a, b)"}),
    draw("runif", 3, "TYPED(draw_uniform)(a, b, c)"),
    draw("rnorm", 3, "TYPED(draw_normal)(a, b, c)"),
    draw("rexp", 2, "TYPED(draw_exponential)(a, b)"),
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
