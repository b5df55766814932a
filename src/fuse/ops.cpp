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

// Names that R does not have are variants that an argument picks, or steps of other operations.
constexpr Op kOps[] = {
    arithmetic("+", "a + b", "narrow((long)a + b)"),
    arithmetic("-", "a - b", "narrow((long)a - b)"),
    arithmetic("*", "a * b", "narrow((long)a * b)"),
    real("/", 2, "a / b", Missing::arithmetic),
    real("^", 2, "TYPED(power)(a, b)", Missing::in_code),
    real("square", 1, "a * a", Missing::arithmetic),
    number("%%", 2, "TYPED(modulo)(a, b)", "int_modulo(a, b)", Missing::in_code),
    number("%/%", 2, "TYPED(floor_divide)(a, b)", "int_floor_divide(a, b)"),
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

    number("abs", 1, "fabs(a)", "abs(a)"),
    real("sign", 1, "(a > 0) - (a < 0)"),
    rounding("floor", 1, "floor(a)"),
    rounding("ceiling", 1, "ceil(a)"),
    rounding("trunc", 1, "trunc(a)"),
    rounding("round", 2, "TYPED(round_to)(a, b)"),
    real("signif", 2, "TYPED(round_significant)(a, b)"),

    real("exp", 1, "exp(a)"),
    real("expm1", 1, "expm1(a)"),
    partial("sqrt", "sqrt(a)"),
    partial("log", "log(a)"),
    partial("log", "TYPED(log_base)(a, b)", 2),
    partial("log2", "TYPED(log_two)(a)"),
    partial("log10", "TYPED(log_ten)(a)"),
    partial("log1p", "log1p(a)"),

    partial("sin", "sin(a)"),
    partial("cos", "cos(a)"),
    partial("tan", "tan(a)"),
    partial("sinpi", "sinpi(a)"),
    partial("cospi", "cospi(a)"),
    partial("tanpi", "TYPED(tan_pi)(a)"),
    partial("asin", "asin(a)"),
    partial("acos", "acos(a)"),
    real("atan", 1, "atan(a)"),
    real("sinh", 1, "sinh(a)"),
    real("cosh", 1, "cosh(a)"),
    real("tanh", 1, "tanh(a)"),
    real("asinh", 1, "asinh(a)"),
    partial("acosh", "acosh(a)"),
    partial("atanh", "atanh(a)"),

    partial("gamma", "TYPED(gamma)(a)"),
    real("lgamma", 1, "TYPED(log_gamma)(a)"),
    partial("digamma", "TYPED(digamma)(a)"),
    real("trigamma", 1, "TYPED(trigamma)(a)"),

    partial("logistic_score", "TYPED(standardise)(a, b, c, false)", 3),
    real("plogis", 1, "1 / (1 + exp(-a))"),
    real("log_plogis", 1, "TYPED(log_logistic)(a)"),
    partial("normal_score", "TYPED(standardise)(a, b, c, true)", 3),
    real("pnorm", 1, "TYPED(normal)(a)"),
    real("log_pnorm", 1, "TYPED(log_normal)(a)"),
    partial("dnorm", "TYPED(normal_density)(a, b, c, false)", 3),
    partial("log_dnorm", "TYPED(normal_density)(a, b, c, true)", 3),
};

}  // namespace

const Op& find_op(std::string_view name, int arity) {
  for (const Op& op : kOps) {
    if (op.arity == arity && op.name == name) return op;
  }
  throw ArgumentError(text("`", name, "` does not take ", arity, " device arguments."));
}

}  // namespace gpumat
