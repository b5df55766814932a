# Fitting the models of a block of columns together. See ?gpuGlmScan.

# The `estimate` is for the column divided by its `unit`. Its `variance` is at a dispersion of 1,
# and `pearson` is the statistic that gives the true one.
blank_fits <- function(count) {
  blank <- function(value) rep(value, count)
  data.frame(
    estimate = blank(NA_real_), variance = blank(NA_real_), pearson = blank(NA_real_),
    unit = blank(1), n = blank(NA_integer_), rank = blank(NA_integer_),
    reason = blank(NA_character_)
  )
}

# The fits of the columns of a dense device matrix.
scan_block <- function(x, model) {
  x <- deepcopy(fill_where(x, model$weights == 0, NA))
  extreme <- function(reducer) as.vector(reduce_lines(reducer, x, 2L, TRUE))
  low <- extreme("min")
  high <- extreme("max")
  fits <- blank_fits(ncol(x))
  fits$n <- as.vector(reduce_lines("integer_sum", !is.na(x), 2L))
  fits$rank <- ncol(model$basis) + 1L
  fits$unit <- power_of_two_near(pmax(abs(low), abs(high)))
  fits$reason[is.infinite(low) | is.infinite(high)] <- "infinite"
  fits$reason[fits$n == 0L | low == high] <- "constant"
  usable <- which(is.na(fits$reason))
  if (length(usable) == 0L) {
    return(fits)
  }
  # Centred and of an ordinary size, a column is far from the intercept and from overflow.
  x <- by_line(x[, usable, drop = FALSE], "/", fits$unit[usable], 2L)
  x <- by_line(x, "-", column_means(x, na.rm = TRUE), 2L)
  # A step that leaves the family's range is found by its deviance.
  found <- suppressWarnings(reweighted_columns(x, fits[usable, ], model))
  for (j in which(found$reason == "doubtful")) {
    found[j, ] <- refitted_on_host(x[, j, drop = FALSE], found[j, ], model)
  }
  fits[usable, ] <- found
  fits
}

# The steps of glm.fit() for every column of `x`. Each leaves once it has its row of `fits`.
reweighted_columns <- function(x, fits, model) {
  running <- list(
    x = deepcopy(zero_if_missing(x)), prior = deepcopy(model$weights * !is.na(x)),
    coefficients = matrix(0, ncol(model$basis) + 1L, ncol(x)), variance = rep(Inf, ncol(x)),
    number = seq_len(ncol(x))
  )
  running <- with_predictor(running, broadcast(model$start, x, 1L), model)
  for (iter in seq_len(model$control$maxit)) {
    last <- running
    running <- after_scoring(last, model, iter == 1L)
    outcome <- outcome_of_step(running, last, model, iter)
    is_done <- !is.na(outcome)
    if (!any(is_done)) next
    found <- data.frame(
      estimate = running$coefficients[nrow(running$coefficients), ], variance = running$variance,
      pearson = if (model$has_dispersion) pearson_sums(running, model) else NA,
      reason = replace(outcome, outcome %in% "converged", NA)
    )
    fits[running$number[is_done], names(found)] <- found[is_done, ]
    if (all(is_done)) break
    running$weights <- NULL
    running <- lapply(running, function(part) {
      if (is.matrix(part)) part[, which(!is_done), drop = FALSE] else part[!is_done]
    })
  }
  fits
}

with_predictor <- function(running, eta, model) {
  eta <- deepcopy(eta)
  mu <- deepcopy(model$family$linkinv(eta))
  terms <- model$family$dev.resids(broadcast(model$y, eta, 1L), mu, running$prior)
  replace(running, c("eta", "mu", "deviance"), list(eta, mu, as.vector(column_sums(terms))))
}

working_residuals <- function(running, model) {
  (model$y - running$mu) / model$family$mu.eta(running$eta)
}

pearson_sums <- function(running, model) {
  as.vector(column_sums(running$weights * working_residuals(running, model)^2))
}

# Later steps solve for a change, which takes out the rounding of the earlier ones.
after_scoring <- function(running, model, is_first) {
  family <- model$family
  weights <- deepcopy(running$prior * family$mu.eta(running$eta)^2 / family$variance(running$mu))
  response <- working_residuals(running, model) + is_first * running$eta
  step <- weighted_steps(running$x, weights, deepcopy(weights * response), model)
  coefficients <- running$coefficients + step$change
  own <- nrow(coefficients)
  eta <- model$basis %*% coefficients[-own, , drop = FALSE] +
    by_line(running$x, "*", coefficients[own, ], 2L)
  running[c("coefficients", "weights")] <- list(coefficients, weights)
  running[c("variance", "is_regular")] <- step[c("variance", "is_regular")]
  with_predictor(running, eta, model)
}

# Near a finite estimate its variance settles. If there is none, that grows by e at every step.
separating_growth <- 1.5

# NA for a model that goes on.
outcome_of_step <- function(running, last, model, iter) {
  change <- abs(running$deviance - last$deviance) / (0.1 + abs(running$deviance))
  is_settled <- iter > 1L & change < model$control$epsilon
  outcome <- rep(if (iter == model$control$maxit) "did not converge" else NA, length(change))
  outcome[which(is_settled)] <- "converged"
  outcome[which(is_settled & running$variance > separating_growth * last$variance)] <- "separation"
  # Weights that vanish later are a sign of separation, and not of aliased terms.
  is_aliased <- iter == 1L & !running$is_regular
  replace(outcome, is_aliased | !is.finite(running$deviance + running$variance), "doubtful")
}

# The weighted least squares on the covariates and each column of `x`, for a response that has been
# `pulled` by its weights: the `change` of the coefficients, with the column's own last, and that
# one's `variance`. A model `is_regular` if its equations keep half of their digits.
weighted_steps <- function(x, weights, pulled, model) {
  side <- ncol(model$basis) + 1L
  with_each_term <- function(v) rbind(crossprod(model$basis, v), t(column_sums(v * x)))
  # The upper triangle of each model's matrix, by columns.
  sums <- rbind(crossprod(model$pairs, weights), with_each_term(deepcopy(weights * x)))
  cells <- matrix(0L, side, side)
  cells[upper.tri(cells, TRUE)] <- seq_len(nrow(sums))
  at <- function(values, rows) values[c(rows), , drop = FALSE]
  sizes <- sqrt(at(sums, diag(cells)))
  equations <- at(sums, pmax(cells, t(cells))) / at(sizes, row(cells)) / at(sizes, col(cells))
  inverses <- batchSolve(with_dim(equations, c(side, side, ncol(x))), singular = "NA")
  change <- batchProduct(inverses, with_dim(with_each_term(pulled) / sizes, c(side, 1L, ncol(x))))
  inverses <- with_dim(inverses, c(side^2, ncol(x)))
  inflations <- download(at(inverses, diagonal_positions(dim(cells))))
  sizes <- download(sizes)
  is_sound <- inflations > 0 & inflations < 1 / sqrt(epsilon_for(model$type))
  list(
    change = c(download(change)) / sizes, variance = inflations[side, ] / sizes[side, ]^2,
    is_regular = colSums(is_sound, na.rm = TRUE) == side
  )
}

# The row `fit`, filled in by base R's pivoted QR and its halving of steps.
refitted_on_host <- function(column, fit, model) {
  host <- model$host
  by_glm_fit <- function(column) {
    rows <- !is.na(c(column))
    design <- cbind(host$basis, column)[rows, , drop = FALSE]
    y <- if (is.matrix(host$y)) host$y[rows, , drop = FALSE] else host$y[rows]
    tryCatch(
      suppressWarnings(stats::glm.fit(design, y, family = host$family, control = model$control)),
      error = function(error) NULL
    )
  }
  found <- apply_on_host("glm.fit", by_glm_fit, list(column), "unusual input")
  estimate <- found$coefficients[ncol(host$basis) + 1L]
  if (anyNA(estimate) || !isTRUE(found$converged)) {
    return(replace(fit, "reason", if (anyNA(estimate)) "collinear" else "did not converge"))
  }
  replace(fit, c("estimate", "variance", "pearson", "rank", "reason"), list(
    estimate, found$qr$qr[found$rank, found$rank]^-2,
    sum((found$weights * found$residuals^2)[found$weights > 0]), found$rank,
    if (is_separated(found)) "separation" else NA
  ))
}

# Whether the last term's variance would grow as much in one more step.
is_separated <- function(found) {
  family <- found$family
  weights <- found$prior.weights * family$mu.eta(found$linear.predictors)^2 /
    family$variance(found$fitted.values)
  used <- found$weights > 0
  own <- qr.Q(found$qr)[, found$rank]
  sum(own^2 * (weights / found$weights)[used]) < 1 / separating_growth
}
