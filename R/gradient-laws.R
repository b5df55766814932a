# The derivatives of densities, tails and quantiles.

#' @include gradient-rules.R
NULL

# A law's `scores` are the partial derivatives of the logarithm of its density. Its `shifts` say how
# a quantile `x` moves with a parameter, which gives the derivatives of tails and quantiles by that.
law_derivatives <- list(
  norm = list(
    scores = function(x, mean = 0, sd = 1) {
      z <- (x - mean) / sd
      list(x = -z / sd, mean = z / sd, sd = (z^2 - 1) / sd)
    },
    shifts = alist(mean = 1, sd = (x - mean) / sd)
  ),
  logis = list(
    scores = function(x, location = 0, scale = 1) {
      pull <- tanh((x - location) / (2 * scale)) / scale
      list(x = -pull, location = pull, scale = (pull * (x - location) - 1) / scale)
    },
    shifts = alist(location = 1, scale = (x - location) / scale),
    # It needs no density, and so fuses with the other steps of a logistic regression.
    steepness = quote(plogis(x, location, scale, !lower.tail) / scale * if (log.p) 1 else out)
  ),
  cauchy = list(
    scores = function(x, location = 0, scale = 1) {
      pull <- 2 * (x - location) / (scale^2 + (x - location)^2)
      list(x = -pull, location = pull, scale = (pull * (x - location) - 1) / scale)
    },
    shifts = alist(location = 1, scale = (x - location) / scale)
  ),
  lnorm = list(
    scores = function(x, meanlog = 0, sdlog = 1) {
      z <- (log(x) - meanlog) / sdlog
      list(x = -(1 + z / sdlog) / x, meanlog = z / sdlog, sdlog = (z^2 - 1) / sdlog)
    },
    shifts = alist(meanlog = x, sdlog = x * (log(x) - meanlog) / sdlog)
  ),
  exp = list(
    scores = function(x, rate = 1) list(x = -rate, rate = 1 / rate - x),
    shifts = alist(rate = -x / rate)
  ),
  gamma = list(
    scores = function(x, shape, rate = 1, scale = 1 / rate) {
      needs(missing(rate) || missing(scale))
      list(
        x = ratio(shape - 1, x) - 1 / scale, shape = log(x / scale) - digamma(shape),
        rate = shape / rate - x, scale = (x / scale - shape) / scale
      )
    },
    shifts = alist(rate = -x / rate, scale = x / scale)
  ),
  chisq = list(scores = function(x, df) {
    list(x = ratio(df / 2 - 1, x) - 0.5, df = (log(x / 2) - digamma(df / 2)) / 2)
  }),
  weibull = list(
    scores = function(x, shape, scale = 1) {
      hazard <- (x / scale)^shape
      list(
        x = ratio(shape - 1, x) - shape / scale * (x / scale)^(shape - 1),
        shape = 1 / shape + log(x / scale) * (1 - hazard), scale = shape * (hazard - 1) / scale
      )
    },
    shifts = alist(shape = -masked_product(x, log(x / scale)) / shape, scale = x / scale)
  ),
  beta = list(scores = function(x, shape1, shape2) {
    list(
      x = ratio(shape1 - 1, x) - ratio(shape2 - 1, 1 - x),
      shape1 = log(x) - digamma(shape1) + digamma(shape1 + shape2),
      shape2 = log1p(-x) - digamma(shape2) + digamma(shape1 + shape2)
    )
  }),
  t = list(scores = function(x, df) {
    pull <- (1 + 1 / df) * x / (1 + x^2 / df)
    list(
      x = -pull,
      df = (digamma((df + 1) / 2) - digamma(df / 2) - log1p(x^2 / df) + (pull * x - 1) / df) / 2
    )
  }),
  f = list(scores = function(x, df1, df2) {
    whole <- df2 + df1 * x
    pull <- (df1 + df2) / whole
    list(
      x = ratio(df1 / 2 - 1, x) - pull * df1 / 2,
      df1 = (log(df1 * x / whole) + 1 - pull * x + digamma((df1 + df2) / 2) - digamma(df1 / 2)) / 2,
      df2 = (log(df2 / whole) + 1 - pull + digamma((df1 + df2) / 2) - digamma(df2 / 2)) / 2
    )
  }),
  unif = list(
    scores = function(x, min = 0, max = 1) {
      list(x = 0, min = 1 / (max - min), max = 1 / (min - max))
    },
    shifts = alist(min = (max - x) / (max - min), max = (x - min) / (max - min))
  )
)

# The scores of the discrete laws.
count_scores <- list(
  pois = function(x, lambda) list(lambda = ratio(x, lambda) - 1),
  binom = function(x, size, prob) list(prob = ratio(x, prob) - ratio(size - x, 1 - prob)),
  geom = function(x, prob) list(prob = 1 / prob - ratio(x, 1 - prob)),
  nbinom = function(x, size, prob, mu) {
    list(
      size = digamma(x + size) - digamma(size) +
        if (missing(mu)) log(prob) else (mu - x) / (size + mu) - log1p(mu / size),
      prob = size / prob - ratio(x, 1 - prob), mu = ratio(x, mu) - (x + size) / (size + mu)
    )
  }
)

declare_density_rule <- function(name, scores) {
  parts <- parts_of_rule(scores)
  entries <- lapply(parts$entries, function(score) {
    bquote(if (log) .(score) else masked_product(out, .(score)))
  })
  arguments <- c(formals(scores), log = FALSE)
  declare_rule(paste0("d", name), partials_rule(arguments, parts$lines, entries))
}

tail_arguments <- list(lower.tail = TRUE, log.p = FALSE)

# Code for the slope of a tail that falls or rises by the value of the call `density`.
steepness_from <- function(density) {
  bquote(if (log.p) exp(.(`$<-`(density, "log", TRUE)) - out) else .(density))
}

declare_tail_rules <- function(name, law) {
  parameters <- formals(law$scores)[-1L]
  given <- setdiff(names(parameters), if ("scale" %in% names(parameters)) "rate")
  density <- as.call(c(as.name(paste0("d", name)), quote(x), sapply(given, as.name)))
  steepness <- law$steepness %or% steepness_from(density)
  declare_rule(paste0("p", name), partials_rule(
    c(formals_named("q"), parameters, tail_arguments),
    list(quote(x <- q), bquote(rise <- if (lower.tail) .(steepness) else -.(steepness))),
    c(q = quote(rise), lapply(law$shifts, function(shift) bquote(masked_product(rise, -.(shift)))))
  ))
  inverse <- bquote(if (log.p) exp(p - .(`$<-`(density, "log", TRUE))) else 1 / .(density))
  declare_rule(paste0("q", name), partials_rule(
    c(formals_named("p"), parameters, tail_arguments), list(quote(x <- out)),
    c(p = bquote(if (lower.tail) .(inverse) else -.(inverse)), law$shifts)
  ))
}

for (name in names(law_derivatives)) {
  declare_density_rule(name, law_derivatives[[name]]$scores)
  declare_tail_rules(name, law_derivatives[[name]])
}
for (name in names(count_scores)) declare_density_rule(name, count_scores[[name]])
rm(name)

# The lower tail of a count falls with its last `parameter`, by `factor` times that `density`.
declare_count_tail_rule <- function(name, parameters, factor, density) {
  slope <- bquote((1 - 2 * lower.tail) * .(factor) * .(steepness_from(density)))
  declare_rule(name, partials_rule(
    c(formals_named("q"), parameters, tail_arguments), list(quote(x <- floor(q + 1e-7))),
    setNames(list(slope), utils::tail(names(parameters), 1L))
  ))
}

declare_count_tail_rule("ppois", formals_named("lambda"), 1, quote(dpois(x, lambda)))
declare_count_tail_rule(
  "pbinom", formals_named("size", "prob"), quote(size), quote(dbinom(x, pmax(size - 1, 0), prob))
)
