# Where base R's result is exact, ours is. A CPU's driver rounds better than a card's, so run this
# file on one.
skip_without_device()
skip_on_cran()

exact_cases <- alist(
  w(1:1000)^1, w(-200:200)^2, w(-200:200)^3, w(1:20)^5, 2^w(-120:120), 0.5^w(-60:60), (-2)^w(-9:9),
  3^w(0:15), 10^w(0:10), w(2^(-9:9))^-3, w((0:99)^2)^0.5, w((0:30)^2)^1.5, w((0:9)^4)^0.25,
  4^w(-9:9 / 2), w(1:9)^w(1:9 %% 8), w(2^(-9:9))^-1, sqrt(w((0:999)^2)), w(3 * 1:999) / 3,
  w(7 * 1:999) / w(1:999), log2(w(2^(-120:120))), log(w(2^(-60:60)), 2), log10(w(10^(-30:30))),
  log(w(10^(0:9)), 10), log(w(3^c(0:2, 4)), 3), log(w(4^(0:9)), 4), factorial(w(0:13)),
  gamma(w(1:14)), lgamma(w(1:2)), sinpi(w(-8:8 / 2)), cospi(w(-8:8 / 2)),
  signif(w(10^(0:9)), 1), round(w(-9:9 / 4), 2), w(-9:9) %% 4, w(-9:9) %/% 4, prod(w(1:10)),
  cumprod(w(1:10)), pnorm(w(c(-Inf, 0, Inf))), plogis(w(c(-Inf, 0, Inf))), log(w(1)), acos(w(1)),
  acosh(w(1)), tanpi(w(c(-3:3, 1 / 4, -5 / 4))), as.vector(dist(w(rbind(0, 3:4))))
)

wide_cases <- alist(
  2^w(-1074:1023), log2(w(2^(-1074:1023))), 3^w(0:33), 10^w(-22:22), w(1:9999)^3,
  factorial(w(0:22)), log10(w(10^(-300:300))), w(c(8, 27, 64))^(1 / 3), w((1:999)^4)^0.25
)

at_zero <- calls_of(c(
  "exp", "expm1", "log1p", "sin", "cos", "tan", "asin", "atan", "sinh", "cosh", "tanh", "asinh",
  "atanh"
), f(w(0)))

for (type in device_types()) {
  test_that(paste("every element-wise function is exact on its exact cases in", type), {
    for (code in c(exact_cases, at_zero, if (type == "double") wide_cases)) {
      got <- eval(code, list(w = function(x) wrap(x + 0, "vcl", type)))
      expect_same(got, eval(code, list(w = function(x) x + 0)), deparse1(code))
    }
  })
}
