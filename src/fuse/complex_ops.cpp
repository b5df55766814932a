// The op table for complex numbers. What is not here, base R refuses too.

#include "core/error.h"
#include "fuse/ops.h"

namespace gpumat {
namespace {

constexpr Op step(std::string_view name, int arity, std::string_view code, Missing missing,
                  Gives gives = Gives::same) {
  return {name, arity, Takes::number, gives, missing, code, {}, {"complex.cl"}};
}

constexpr Op function(std::string_view name, std::string_view code, int arity = 1) {
  return step(name, arity, code, Missing::only_na);
}

constexpr Op question(std::string_view name, std::string_view code) {
  return step(name, 1, code, Missing::in_code, Gives::logical);
}

constexpr Op kComplexOps[] = {
    step("+", 2, "a + b", Missing::arithmetic),
    step("-", 2, "a - b", Missing::arithmetic),
    step("*", 2, "TYPED(times)(a, b)", Missing::arithmetic),
    step("/", 2, "TYPED(over)(a, b)", Missing::arithmetic),
    step("square", 1, "TYPED(times)(a, a)", Missing::arithmetic),
    step("^", 2, "TYPED(power)(a, b)", Missing::in_code),
    step("+", 1, "a", Missing::in_code),
    step("-", 1, "-a", Missing::arithmetic),
    step("Conj", 1, "(T)(a.x, -a.y)", Missing::arithmetic),
    {"ifelse", 3, Takes::choice, Gives::same, Missing::in_code, "a == NA_int ? NA(T) : a ? b : c"},

    step("==", 2, "a.x == b.x && a.y == b.y", Missing::passes, Gives::logical),
    step("!=", 2, "a.x != b.x || a.y != b.y", Missing::passes, Gives::logical),
    question("is.na", "IS_MISSING(T, a)"),
    question("is.nan", "TYPED(is_nan)(a.x) || TYPED(is_nan)(a.y)"),
    question("is.finite", "isfinite(a.x) && isfinite(a.y)"),
    question("is.infinite", "isinf(a.x) || isinf(a.y)"),

    step("Re", 1, "a.x", Missing::in_code, Gives::part),
    step("Im", 1, "a.y", Missing::in_code, Gives::part),
    step("Mod", 1, "hypot(a.x, a.y)", Missing::only_na, Gives::part),
    step("abs", 1, "hypot(a.x, a.y)", Missing::only_na, Gives::part),
    step("Arg", 1, "atan2(a.y, a.x)", Missing::only_na, Gives::part),

    function("sqrt", "TYPED(root)(a)"),
    function("exp", "TYPED(exp)(a)"),
    function("log", "TYPED(log)(a)"),
    function("log", "TYPED(over)(TYPED(log)(a), TYPED(log)(b))", 2),
    function("log2", "TYPED(log)(a) / log((PART)2)"),
    function("log10", "TYPED(log)(a) / log((PART)10)"),
    function("sinh", "TYPED(sinh)(a)"),
    function("cosh", "TYPED(cosh)(a)"),
    function("tanh", "TYPED(tanh)(a)"),
    function("sin", "TYPED(over_i)(TYPED(sinh)(TYPED(times_i)(a)))"),
    function("cos", "TYPED(cosh)(TYPED(times_i)(a))"),
    function("tan", "TYPED(over_i)(TYPED(tanh)(TYPED(times_i)(a)))"),
    function("asin", "TYPED(arc)(a, false)"),
    function("acos", "TYPED(arc)(a, true)"),
    function("atan", "TYPED(over_i)(TYPED(atanh)(TYPED(times_i)(a)))"),
    function("asinh", "TYPED(over_i)(TYPED(arc)(TYPED(times_i)(a), false))"),
    function("acosh", "TYPED(times_i)(TYPED(arc)(a, true))"),
    function("atanh", "TYPED(atanh)(a)"),
};

}  // namespace

const Op& complex_version(const Op& op) {
  for (const Op& version : kComplexOps) {
    if (version.arity == op.arity && version.name == op.name) return version;
  }
  throw TypeError(text("`", op.name, "` is not defined for complex numbers."));
}

}  // namespace gpumat
