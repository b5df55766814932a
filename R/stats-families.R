# The links and families of stats, in steps that fuse. Each lists only those of its functions whose
# originals would leave the device, and keeps its values as far from 0 and 1 as they do.

least_mean <- .Machine$double.eps

# ifelse() for branches of one type, which spares the wait to learn which of them are used.
either <- function(test, yes, no) {
  if (!is_device(test)) {
    return(ifelse(test, yes, no))
  }
  map_op("ifelse", test, yes, no, extents = extents(test))
}

within_tails <- function(eta, quantile) pmin(pmax(eta, quantile(least_mean)), -quantile(least_mean))

floored_exp <- function(eta) pmax(exp(eta), least_mean)

fused_links <- list(
  identity = list(mu.eta = function(eta) 1), inverse = list(), sqrt = list(), `1/mu^2` = list(),
  log = list(linkinv = floored_exp, mu.eta = floored_exp),
  logit = list(
    linkinv = function(eta) {
      odds <- either(eta > 30, 1 / least_mean, either(eta < -30, least_mean, exp(eta)))
      odds / (1 + odds)
    },
    mu.eta = function(eta) either(abs(eta) > 30, least_mean, exp(eta) / (1 + exp(eta))^2)
  ),
  probit = list(
    linkinv = function(eta) pnorm(within_tails(eta, stats::qnorm)),
    mu.eta = function(eta) pmax(dnorm(eta), least_mean)
  ),
  cauchit = list(
    linkinv = function(eta) {
      eta <- within_tails(eta, stats::qcauchy)
      either(eta < -1, atan(-1 / eta) / pi, 0.5 + atan(eta) / pi)
    },
    mu.eta = function(eta) pmax(1 / (pi * (1 + eta^2)), least_mean)
  ),
  cloglog = list(
    linkinv = function(eta) pmin(pmax(-expm1(-exp(eta)), least_mean), 1 - least_mean),
    mu.eta = function(eta) pmax(exp(eta - exp(eta)), least_mean)
  )
)

# A mean that is out of range makes it infinite, without a warning.
log_ratio_term <- function(y, mu) either(y == 0, 0, y * log(pmax(y / mu, 0)))

fused_laws <- list(
  gaussian = list(variance = function(mu) 1), inverse.gaussian = list(),
  binomial = list(dev.resids = function(y, mu, wt) {
    2 * wt * (log_ratio_term(y, mu) + log_ratio_term(1 - y, 1 - mu))
  }),
  poisson = list(dev.resids = function(y, mu, wt) 2 * wt * (log_ratio_term(y, mu) - y + mu)),
  Gamma = list(dev.resids = function(y, mu, wt) 2 * wt * (log_ratio_term(mu, y) + y - mu) / mu)
)
fused_laws[c("quasibinomial", "quasipoisson")] <- fused_laws[c("binomial", "poisson")]

shares_steps <- function(family, standard, steps) {
  all(mapply(identical, family[steps], standard[steps], ignore.environment = TRUE))
}

# NULL unless the family is one of stats' own, unchanged: its name alone does not tell.
fused_family <- function(family) {
  if (!isTRUE(family$family %in% names(fused_laws) && family$link %in% names(fused_links))) {
    return(NULL)
  }
  steps <- c("linkinv", "mu.eta", "valideta", "variance", "dev.resids", "validmu")
  standard <- original_of(family$family)(stats::make.link(family$link))
  if (shares_steps(family, standard, steps)) {
    utils::modifyList(family, c(fused_links[[family$link]], fused_laws[[family$family]]))
  }
}
