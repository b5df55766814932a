#' Distributions
#'
#' These take base R's arguments, any of which may be on the device, and [fuse][elementwise] with
#' the work that leads to them:
#'
#' | Laws | Names after `d`, `p` or `q` |
#' |---|---|
#' | continuous | `norm`, `lnorm`, `logis`, `cauchy`, `unif`, `exp`, `weibull`, `gamma` |
#' | continuous, with or without `ncp` | `t`, `chisq`, `f`, `beta` |
#' | discrete | `binom`, `pois`, `geom`, `nbinom`, `hyper` |
#'
#' In double they are within 1e-11 of R's, relatively, down to probabilities of 1e-300 and with
#' `log.p` beyond. With shapes or sizes in the millions, R's own error can be the larger.
#'
#' The non-central laws keep that accuracy in both tails, at about 50 times the cost of the central
#' ones. R's own have absolute errors of up to 1e-9, and its `pt()` is only an approximation for
#' `abs(ncp) > 37.62`. So the two differ in the far tails. Past an `ncp` of 1e9, ours lose
#' a digit for each factor of 100.
#'
#' The laws of ranks and ranges, such as `pwilcox()` and `ptukey()`, go through a
#' [host copy][fallback]. So do `rnorm()` and its kin, which keep R's own stream of numbers.
#' [vclRandom()] draws on the device.
#'
#' @return A device object. That of `dnorm()`, `pnorm()` and `plogis()` has the type of the input,
#'   so a float's probabilities end at 1e-38: use `log.p` for smaller ones. The others compute and
#'   give doubles. A device without doubles gives their logarithms and quantiles in float, and
#'   leaves the rest to base R.
#' @usage NULL
#' @examplesIf nrow(listContexts()) > 0
#' t <- vclVector(c(-40, -2, 0.5, 7))
#' p <- 2 * pt(-abs(t), df = 1000)
#' p
#' qchisq(p, df = 1, lower.tail = FALSE)
#' @name distributions
#' @eval paste("@aliases pnorm dnorm plogis", paste(distribution_functions, collapse = " "))
#' @include core-table.R dense-classes.R
NULL

# From R's parameters to those of the ops in src/fuse/ops.cpp, which are named after `as`.
laws <- list(
  norm = list(kinds = "q", parameters = function(mean = 0, sd = 1) list(mean, sd)),
  lnorm = list(parameters = function(meanlog = 0, sdlog = 1) list(meanlog, sdlog)),
  logis = list(kinds = c("d", "q"), parameters = function(location = 0, scale = 1) {
    list(location, scale)
  }),
  cauchy = list(parameters = function(location = 0, scale = 1) list(location, scale)),
  unif = list(parameters = function(min = 0, max = 1) list(min, max)),
  exp = list(parameters = function(rate = 1) list(1 / rate)),
  weibull = list(parameters = function(shape, scale = 1) list(shape, scale)),
  gamma = list(parameters = function(shape, rate = 1, scale = 1 / rate) {
    if (missing(rate) || missing(scale)) list(shape, scale)
  }),
  chisq = list(as = "gamma", parameters = function(df) list(df / 2, 2)),
  beta = list(parameters = function(shape1, shape2) list(shape1, shape2)),
  t = list(parameters = function(df) list(df)),
  f = list(parameters = function(df1, df2) list(df1, df2)),
  pois = list(parameters = function(lambda) list(lambda)),
  binom = list(parameters = function(size, prob) list(size, prob)),
  geom = list(parameters = function(prob) list(prob)),
  nbinom = list(parameters = function(size, prob) list(size, prob)),
  hyper = list(parameters = function(m, n, k) list(m, n, k))
)

# The last of these parameters picks other ops, whose names end in it, as dt_ncp does.
law_variants <- list(
  chisq = function(df, ncp) list(df, ncp),
  beta = function(shape1, shape2, ncp) list(shape1, shape2, ncp),
  t = function(df, ncp) list(df, ncp),
  f = function(df1, df2, ncp) list(df1, df2, ncp),
  nbinom = function(size, mu) list(size, mu)
)

# As inst/kernels/laws.cl takes it, or NULL.
form_of <- function(lower.tail = TRUE, log.p = FALSE, log = log.p) {
  if (is_flag(lower.tail) && is_flag(log)) (!lower.tail) + 2L * log
}

# The op for the function of that `kind` and law, when it is given the `arguments` of those names.
law_step <- function(kind, name, arguments) {
  variant <- law_variants[[name]]
  picking <- if (!is.null(variant)) tail(names(formals(variant)), 1L)
  if (any(arguments %in% picking)) {
    list(op = paste0(kind, name, "_", picking), parameters = variant)
  } else {
    list(op = paste0(kind, laws[[name]]$as %or% name), parameters = laws[[name]]$parameters)
  }
}

distribution_function <- function(kind, name) {
  force(kind)
  function(given) {
    step <- law_step(kind, name, names(given))
    is_form <- names(given) %in% names(formals(form_of))
    form <- do.call(form_of, given[is_form])
    # A float has the range for a logarithm or a quantile, which a device without doubles can give.
    has_range <- kind == "q" || isTRUE(form >= 2L)
    numbers <- lapply(given[!is_form], function(x) in_double(x) %or% if (has_range) x)
    known <- names(formals(step$parameters))
    is_known <- all((names(numbers) %in% known) == (seq_along(numbers) > 1L))
    parameters <- if (is_known && all_real_cells(numbers)) do.call(step$parameters, numbers[-1L])
    if (!is.null(form) && !is.null(parameters)) {
      map_parallel(step$op, c(unname(numbers[1L]), parameters), form)
    }
  }
}

distribution_functions <- unlist(lapply(names(laws), function(name) {
  lapply(laws[[name]]$kinds %or% c("d", "p", "q"), function(kind) {
    definition <- distribution_function(kind, name)
    declare_cellwise(paste0(kind, name), definition, 4L, on_host = list(in_double = TRUE))
    paste0(kind, name)
  })
}))

# These three are steps of the op table, and so cost no more than other element-wise work.

standardised_tail <- function(score, cumulative, operands, lower.tail, log.p) {
  z <- if (identical(operands[-1L], list(0, 1))) operands[[1L]] else map_parallel(score, operands)
  if (!is.null(z)) {
    op <- if (check_flag(log.p)) paste0("log_", cumulative) else cumulative
    map_unary(op, if (check_flag(lower.tail)) z else -z)
  }
}

declare_cellwise("plogis", operands = 3L, function(q, location, scale, lower.tail, log.p) {
  standardised_tail("logistic_score", "plogis", list(q, location, scale), lower.tail, log.p)
})

declare_cellwise("pnorm", operands = 3L, function(q, mean, sd, lower.tail, log.p) {
  standardised_tail("normal_score", "pnorm", list(q, mean, sd), lower.tail, log.p)
})

declare_cellwise("dnorm", operands = 3L, function(x, mean, sd, log) {
  map_parallel(if (check_flag(log)) "log_dnorm" else "dnorm", list(x, mean, sd))
})
