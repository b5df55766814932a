# The derivatives of the non-central laws, whose densities are means over a hidden variable.

#' @include gradient-laws.R
NULL

# The first three are Poisson mixtures of central laws. `shifted` is the density of the mixture with
# every term moved on by one, over its own.
noncentral_scores <- list(
  chisq = function(x, df, ncp) {
    shifted <- exp(dchisq(x, df + 2, ncp, log = TRUE) - dchisq(x, df, ncp, log = TRUE))
    list(
      x = ratio(df / 2 - 1 + ncp / 2 * shifted, x) - 0.5, ncp = (shifted - 1) / 2,
      df = chisq_df_score(c(x), c(df) / 2, c(ncp * x) / 4)
    )
  },
  beta = function(x, shape1, shape2, ncp) {
    shifted <- shifted_beta(x, shape1, shape2, ncp)
    list(
      x = ratio(shape1 - 1 + ncp / 2 * shifted, x) - ratio(shape2 - 1, 1 - x),
      shape1 = beta_shape_score(1L, c(x), c(shape1), c(shape2), c(ncp)),
      shape2 = beta_shape_score(2L, c(x), c(shape1), c(shape2), c(ncp)), ncp = (shifted - 1) / 2
    )
  },
  f = function(x, df1, df2, ncp) {
    needs(all(is.finite(df1), is.finite(df2)))
    share <- df1 * x / (df2 + df1 * x)
    shifted <- shifted_beta(share, df1 / 2, df2 / 2, ncp)
    pull <- (df1 + ncp * shifted) * (1 - share) - df2 * share
    list(
      x = ratio(pull - 2, x) / 2, ncp = (shifted - 1) / 2,
      df1 = (beta_shape_score(1L, c(share), c(df1) / 2, c(df2) / 2, c(ncp)) + pull / df1) / 2,
      df2 = (beta_shape_score(2L, c(share), c(df1) / 2, c(df2) / 2, c(ncp)) - pull / df2) / 2
    )
  },
  # `spread` is the mean of the statistic's denominator, given `x`.
  t = function(x, df, ncp) {
    needs(all(is.finite(df)))
    lift <- function(x, df) dt(x, df, ncp, log = TRUE) - dt(x, df, log = TRUE)
    gain <- lift(x * sqrt(1 + 1 / df), df + 1) - lift(x, df)
    spread <- exp(gain + lgamma(df / 2 + 1) - lgamma((df + 1) / 2)) * sqrt(2 / (df + x^2))
    list(
      x = (df * ncp * spread - (df + 1) * x) / (df + x^2), ncp = x * spread - ncp,
      df = t_df_score(c(df), c(df + x^2), c(x * ncp))
    )
  }
)

shifted_beta <- function(x, shape1, shape2, ncp) {
  exp(dbeta(x, shape1 + 1, shape2, ncp, log = TRUE) - dbeta(x, shape1, shape2, ncp, log = TRUE))
}

# A score by a shape is the mean of the central one, over the hidden variable given `x`. That has
# so many nodes for each cell, as the columns of a matrix.
hidden_nodes <- 0:80

weighted_row_means <- function(values, log_weights) {
  weights <- exp(log_weights)
  rowSums(masked_product(weights, values)) / rowSums(weights)
}

# Of `f` of a mixture's term. Its weight is that of a Poisson law with this `rate`, times the
# exponential of `tilt`. The weights are smooth, so far from 0 a term at each `stride` will do.
mean_over_terms <- function(f, tilt, rate, mode) {
  log_weight <- function(j) masked_product(j, log(rate)) - lgamma(j + 1) + tilt(j)
  mode <- floor(mode)
  stride <- pmax(floor(sqrt(mode) / 2), 1)
  terms <- pmax(mode - 36 * stride, 0) + outer(stride, hidden_nodes)
  weighted_row_means(f(terms), log_weight(terms) - log_weight(mode))
}

chisq_df_score <- function(x, a, rate) {
  mode <- (sqrt(a^2 + 4 * rate) - a) / 2
  tilt <- function(j) -lgamma(a + j)
  (log(x / 2) - mean_over_terms(function(j) digamma(a + j), tilt, rate, mode)) / 2
}

beta_shape_score <- function(which, x, a, b, ncp) {
  rate <- ncp * x / 2
  mode <- (rate - a + sqrt((rate - a)^2 + 4 * rate * (a + b))) / 2
  tilt <- function(j) lgamma(a + b + j) - lgamma(a + j)
  gain <- function(j) digamma(a + b + j) - digamma(if (which == 1L) a + j else b)
  (if (which == 1L) log(x) else log1p(-x)) + mean_over_terms(gain, tilt, rate, pmax(mode, 0))
}

# Given `x`, the denominator s has the density s^df exp(`lean` s - `precision` s^2 / 2). The nodes
# are even in the inverse sinh of its logarithm, which has a long tail to the left.
t_df_score <- function(df, precision, lean) {
  mode <- (lean + sqrt(lean^2 + 4 * precision * (df + 1))) / (2 * precision)
  places <- hidden_nodes / 10 - 4.5
  steps <- outer(2 / sqrt(precision * mode^2 + df + 1), sinh(places))
  s <- mode * exp(steps)
  log_weights <- (df + 1) * steps + (s - mode) * (lean - precision * (s + mode) / 2) +
    filled(log(cosh(places)), steps, TRUE)
  (log(df / 2) + 1 - digamma(df / 2)) / 2 + weighted_row_means(log(s) - s^2 / 2, log_weights)
}

declare_noncentral_rules <- function(name, scores) {
  names <- paste0(c("d", "p", "q"), name)
  central <- mget(names, derivative_rules)
  declare_density_rule(name, scores)
  declare_tail_rules(name, list(scores = scores))
  has_ncp <- function(values) "ncp" %in% names(values)
  either <- Map(by_either, list(has_ncp), mget(names, derivative_rules), central)
  list2env(setNames(either, names), derivative_rules)
}

Map(declare_noncentral_rules, names(noncentral_scores), noncentral_scores)
