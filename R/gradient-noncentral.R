# The derivatives of the non-central laws, by their first argument and by `ncp`.

#' @include gradient-laws.R
NULL

# The first three are Poisson mixtures of central laws. `shifted` is the density of the mixture with
# every term moved on by one, over its own.
noncentral_scores <- list(
  chisq = function(x, df, ncp) {
    shifted <- exp(dchisq(x, df + 2, ncp, log = TRUE) - dchisq(x, df, ncp, log = TRUE))
    list(x = ratio(df / 2 - 1 + ncp / 2 * shifted, x) - 0.5, ncp = (shifted - 1) / 2)
  },
  beta = function(x, shape1, shape2, ncp) {
    shifted <- shifted_beta(x, shape1, shape2, ncp)
    list(
      x = ratio(shape1 - 1 + ncp / 2 * shifted, x) - ratio(shape2 - 1, 1 - x),
      ncp = (shifted - 1) / 2
    )
  },
  f = function(x, df1, df2, ncp) {
    needs(all(is.finite(df1), is.finite(df2)))
    share <- df1 * x / (df2 + df1 * x)
    shifted <- shifted_beta(share, df1 / 2, df2 / 2, ncp)
    list(
      x = ratio((df1 + ncp * shifted) * (1 - share) - df2 * share - 2, x) / 2,
      ncp = (shifted - 1) / 2
    )
  },
  # `spread` is the mean of the statistic's denominator, given `x`.
  t = function(x, df, ncp) {
    needs(all(is.finite(df)))
    lift <- function(x, df) dt(x, df, ncp, log = TRUE) - dt(x, df, log = TRUE)
    gain <- lift(x * sqrt(1 + 1 / df), df + 1) - lift(x, df)
    spread <- exp(gain + lgamma(df / 2 + 1) - lgamma((df + 1) / 2)) * sqrt(2 / (df + x^2))
    list(x = (df * ncp * spread - (df + 1) * x) / (df + x^2), ncp = x * spread - ncp)
  }
)

shifted_beta <- function(x, shape1, shape2, ncp) {
  exp(dbeta(x, shape1 + 1, shape2, ncp, log = TRUE) - dbeta(x, shape1, shape2, ncp, log = TRUE))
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
