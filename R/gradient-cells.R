# The derivatives of element-wise functions.

#' @include gradient-rules.R
NULL

# Of `x`, whose function is `out`.
unary_derivatives <- alist(
  abs = sign(x), sqrt = 0.5 / out, exp = out, expm1 = exp(x), log1p = 1 / (1 + x),
  log2 = 1 / (log(2) * x), log10 = 1 / (log(10) * x),
  sin = cos(x), cos = -sin(x), tan = 1 + out^2,
  sinpi = pi * cospi(x), cospi = -pi * sinpi(x), tanpi = pi * (1 + out^2),
  asin = 1 / sqrt((1 - x) * (1 + x)), acos = -1 / sqrt((1 - x) * (1 + x)), atan = 1 / (1 + x^2),
  sinh = cosh(x), cosh = sinh(x), tanh = 1 / cosh(x)^2,
  asinh = 1 / sqrt(1 + x^2), acosh = 1 / sqrt((x - 1) * (x + 1)), atanh = 1 / ((1 - x) * (1 + x)),
  gamma = out * digamma(x), lgamma = digamma(x), digamma = trigamma(x), trigamma = psigamma(x, 2),
  Re = 1, Conj = 1, Mod = sign(x), relu = x > 0
)

for (name in names(unary_derivatives)) {
  declare_rule(name, partials_rule(formals_named("x"), NULL, list(x = unary_derivatives[[name]])))
}
rm(name)

# Their results change only by jumps, and so are not active.
step_functions <- c("sign", "floor", "ceiling", "trunc", "round", "signif", "%/%", "rank")

binary_derivatives <- list(
  `+` = function(x, y) list(x = 1, y = 1),
  `-` = function(x, y) list(x = if (missing(y)) -1 else 1, y = -1),
  `*` = function(x, y) list(x = y, y = x),
  `/` = function(out, x, y) list(x = 1 / y, y = -out / y),
  `%%` = function(x, y) list(x = 1, y = -(x %/% y)),
  log = function(out, x, base) {
    list(x = if (missing(base)) 1 / x else 1 / (x * log(base)), base = -out / (base * log(base)))
  },
  atan2 = function(y, x) list(y = x / (x^2 + y^2), x = -y / (x^2 + y^2)),
  psigamma = function(x, deriv = 0) list(x = psigamma(x, deriv + 1)),
  lbeta = function(a, b) list(a = digamma(a) - digamma(a + b), b = digamma(b) - digamma(a + b)),
  beta = function(out, a, b) {
    list(a = out * (digamma(a) - digamma(a + b)), b = out * (digamma(b) - digamma(a + b)))
  },
  lchoose = function(n, k) list(n = digamma(n + 1) - digamma(n - round(k) + 1), k = NULL),
  choose = function(out, n, k) {
    list(n = out * (digamma(n + 1) - digamma(n - round(k) + 1)), k = NULL)
  },
  besselK = function(out, x, nu, expon.scaled = FALSE) {
    list(x = (nu / x + expon.scaled) * out - besselK(x, nu + 1, expon.scaled))
  },
  besselI = function(out, x, nu, expon.scaled = FALSE) {
    list(x = (ratio(nu, x) - expon.scaled) * out + besselI(x, nu + 1, expon.scaled) +
      (x == 0 & nu == 1) / 2)
  },
  ifelse = function(test, yes, no) list(test = NULL, yes = test != 0, no = test == 0),
  reluBackward = function(x, dout) list(x = NULL, dout = x > 0)
)

list2env(lapply(binary_derivatives, by_partials), derivative_rules)

# `x / y`, which is 0 wherever `x` is.
ratio <- function(x, y) masked_product(x, 1 / y)

power_partials <- by_partials(function(out, x, y) {
  list(x = masked_product(y, x^(y - 1)), y = out * log(chosen(x == 0, 1, x)))
})

square_partials <- by_partials(function(x, y) list(x = 2 * x))

declare_rule("^", function(pass, node, slope) {
  is_square <- identical(node$arguments[[2L]], constant(2))
  (if (is_square) square_partials else power_partials)(pass, node, slope)
})

# A cell's slope goes to the first of the operands that it equals.
declare_rule(c("pmax", "pmin"), function(pass, node, slope) {
  tape <- pass$tape
  out <- node$result
  operands <- node$arguments
  operands$na.rm <- NULL
  is_taken <- NULL
  for (x in operands[seq_len(max(base::which(vapply(operands, is_active, NA))))]) {
    if (!is.null(is_taken)) slope <- called(tape, "chosen", is_taken, constant(0), slope)
    is_taken <- called(tape, "==", as_recycled(tape, x, out), out)
    if (is_active(x)) pass_back(pass, x, by_chain_rule(pass, slope, is_taken), length(out$value))
  }
})
