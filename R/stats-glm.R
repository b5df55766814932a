#' Generalised linear models
#'
#' Fits by iteratively reweighted least squares, with the arguments, steps, warnings and result of
#' [stats::glm.fit()]. So `glm(..., method = gpuGlmFit)` gives an ordinary `glm` object.
#'
#' Each step is a [QR decomposition][qr-methods] of the weighted `x`. The families and links of
#' stats are fused on the device, in double. Any other family works too: its functions run on the
#' host, on vectors. So do all on a device without double precision.
#'
#' A float `x` is decomposed in float. Columns are then aliased at a tolerance of `1e-5`, and
#' `control$epsilon` is at least `1e-6`. Through `glm()`, `options(gpuR.default.type = "float")`
#' asks for that.
#'
#' @param x The model matrix: on a device, distributed over a cluster, or base R's. A sparse one is
#'   made dense.
#' @param y,weights,start,etastart,mustart,offset,family,control,intercept,singular.ok As in
#'   [stats::glm.fit()].
#' @return The list that `glm.fit()` gives, of base objects but for the matrix in `qr`. For a
#'   [clusterMatrix], or a [matrix in a file][gpuFileMatrix] that streams, `qr` has R but not Q.
#'   That serves `summary()`, standard errors and `qr.R()`. What needs Q, such as `hat()` and
#'   `qr.resid()`, is an error. At full rank, the leverages are
#'   `rowSums((x %*% solve(fit$R))^2) * fit$weights`.
#' @seealso [linear-models]
#' @examplesIf nrow(listContexts()) > 0
#' fit <- glm(case ~ spontaneous + induced, binomial, infert, method = gpuGlmFit)
#' summary(fit)
#' @export
gpuGlmFit <- function(x, y, weights = NULL, start = NULL, etastart = NULL, mustart = NULL,
                      offset = NULL, family = stats::gaussian(), control = list(),
                      intercept = TRUE, singular.ok = TRUE) {
  check_family(family)
  control <- classify_errors(do.call(stats::glm.control, as.list(control)))
  if (NCOL(x) == 0L || NROW(x) < NCOL(x)) {
    given <- given_values(environment(), names(formals()))
    return(apply_on_host("glm.fit", stats::glm.fit, given, "unusual input"))
  }
  design <- observations(x)
  given <- lapply(mget(c("y", "weights", "start", "etastart", "mustart", "offset")), to_base)
  data <- initialised(given, family, dim(design))
  model <- working_model(design, data, family, control, check_flag(singular.ok))
  fit <- reweighted_fit(model, first_fit(model, data, family))
  warn_of_doubtful_fit(fit, family)
  glm_result(fit, model, data, family, check_flag(intercept))
}

check_family <- function(family) {
  if (!is.list(family) || !is.function(family$variance) || !is.function(family$linkinv)) {
    abort("argument", "`family` must be a family such as binomial(), not %s.", describe(family))
  }
  family
}

# The family checks the response, may recode it and the weights, and proposes means to start from.
initialised <- function(given, family, shape) {
  wanted <- replace(rep(shape[1L], length(given)), names(given) == "start", shape[2L])
  is_needed <- names(given) == "y" | !vapply(given, is.null, NA)
  wrong <- Position(isTRUE, is_needed & vapply(given, NROW, 0) != wanted)
  if (!is.na(wrong)) {
    text <- "`x` is %s, but `%s` has length %.0f."
    abort("shape", text, format_extents(shape), names(given)[wrong], NROW(given[[wrong]]))
  }
  data <- list2env(c(given, list(nobs = shape[1L], family = family)), parent = asNamespace("stats"))
  data$weights <- given$weights %or% rep(1L, shape[1L])
  data$offset <- given$offset %or% integer(shape[1L])
  data$row_names <- rownames(given$y) %or% names(given$y)
  with_our_class_too(eval(family$initialize, data))
  data$mustart <- given$mustart %or% data$mustart
  for (name in c("y", "weights", "offset", if (!is.null(data$start)) "start")) {
    check_finite(host_data(data[[name]], name), name)
    if (NCOL(data[[name]]) != 1L) abort("shape", "`%s` must have one column.", name)
  }
  if (min(data$weights) < 0) abort("argument", "`weights` must not be negative.")
  data
}

# Vectors with a value for each row are on the device if the family is, and otherwise on the host.
working_model <- function(x, data, family, control, singular.ok) {
  fused <- if (is_device(x) && deviceHasDouble(context_idx = cpp_context(x))) fused_family(family)
  place <- function(v) {
    if (!is.vector(v)) v <- c(v) # which copies
    if (is.null(fused)) as.double(v) else vclVector(v, type = "double", ctx_id = cpp_context(x))
  }
  is_float <- typeof(x) == "float"
  if (is_float) control$epsilon <- max(control$epsilon, 1e-6)
  c(lapply(mget(c("y", "weights", "offset"), data), function(v) place(unname(v))), list(
    x = x, place = place, family = fused %or% family, control = control, singular.ok = singular.ok,
    tol = if (is_float) default_qr_tol(x) else min(1e-7, control$epsilon / 1000)
  ))
}

fit_at <- function(model, coefficients, eta = linear_predictor(model, coefficients)) {
  mu <- model$family$linkinv(eta)
  deviance <- sum(model$family$dev.resids(model$y, mu, model$weights))
  list(coefficients = coefficients, eta = eta, mu = mu, deviance = deviance)
}

linear_predictor <- function(model, coefficients) {
  model$place(unname(drop(model$x %*% as.matrix(coefficients)))) + model$offset
}

is_in_range <- function(fit, family) {
  holds <- function(test, values) is.null(test) || isTRUE(test(values))
  holds(family$valideta, fit$eta) && holds(family$validmu, fit$mu)
}

first_fit <- function(model, data, family) {
  eta <- data$etastart %or% if (is.null(data$start)) family$linkfun(data$mustart)
  fit <- if (is.null(eta)) fit_at(model, data$start) else fit_at(model, NULL, model$place(eta))
  if (!is_in_range(fit, family)) {
    abort("numeric", "cannot find valid starting values: please specify some")
  }
  fit
}

# The least squares of the linearised response, with the `weights` that it had.
scoring_step <- function(model, fit) {
  slopes <- model$family$mu.eta(fit$eta)
  kept <- model$weights > 0 & slopes != 0
  weights <- either(kept, model$weights * slopes^2 / model$family$variance(fit$mu), 0)
  if (!all(is.finite(weights)) || !any(kept)) {
    abort("numeric", "The working weights are not finite, or all are 0. Try other starting values.")
  }
  response <- either(kept, fit$eta - model$offset + (model$y - fit$mu) / slopes, 0)
  system <- weighted_system(model$x, response, sqrt(weights), kept)
  solved <- least_squares(system, model$tol, model$singular.ok)
  c(solved, list(weights = weights, condensed_rows = if (isTRUE(system$is_condensed)) sum(kept)))
}

# Halves the step from the coefficients `last` until the fit `is_sound`.
shortened <- function(model, fit, last, is_sound, complaint) {
  if (is_sound(fit)) {
    return(fit)
  }
  if (!is.null(last)) {
    warn(complaint)
    for (turn in seq_len(model$control$maxit)) {
      fit <- fit_at(model, (fit$coefficients + last) / 2)
      if (is_sound(fit)) {
        return(c(fit, was_shortened = TRUE))
      }
    }
  }
  abort("numeric", "no valid set of coefficients has been found: please supply starting values")
}

reweighted_fit <- function(model, fit) {
  control <- model$control
  advance <- local_progress("fitting the model", control$maxit)
  for (iter in seq_len(control$maxit)) {
    last <- fit[c("coefficients", "deviance")]
    step <- scoring_step(model, fit)
    fit <- fit_at(model, c(zero_if_missing(step$coefficients)))
    if (control$trace) cat(sprintf("Iteration %d: deviance %.7g\n", iter, fit$deviance))
    fit <- shortened(
      model, fit, last$coefficients, function(fit) is.finite(fit$deviance),
      "step size truncated due to divergence"
    )
    fit <- shortened(
      model, fit, last$coefficients, function(fit) is_in_range(fit, model$family),
      "step size truncated: out of bounds"
    )
    change <- abs(fit$deviance - last$deviance) / (0.1 + abs(fit$deviance))
    converged <- isTRUE(change < control$epsilon)
    if (converged) break
    advance()
  }
  boundary <- isTRUE(fit$was_shortened)
  c(fit, list(step = step, iter = iter, converged = converged, boundary = boundary))
}

warn_of_doubtful_fit <- function(fit, family) {
  margin <- 10 * .Machine$double.eps
  doubts <- c(
    "algorithm did not converge" = !fit$converged,
    "algorithm stopped at boundary value" = fit$boundary,
    "fitted probabilities numerically 0 or 1 occurred" =
      identical(family$family, "binomial") && any(fit$mu < margin | fit$mu > 1 - margin),
    "fitted rates numerically 0 occurred" =
      identical(family$family, "poisson") && any(fit$mu < margin)
  )
  for (doubt in names(which(doubts))) warn(paste("gpuGlmFit:", doubt))
}

# R, made square by rows of the identity if there were fewer observations than terms.
square_factor <- function(step, terms) {
  r <- diag(ncol(step$top))
  r[seq_len(nrow(step$top)), ] <- step$top * upper.tri(step$top, TRUE)
  `dimnames<-`(r, rep(list(terms[step$qr$pivot]), 2L))
}

# Single trials fit perfectly in the saturated model, so their likelihood needs no pass on the host.
criterion <- function(family, data, y, mu, deviance) {
  is_own <- shares_steps(family, stats::binomial(), c("aic", "dev.resids"))
  are_single <- is_own && min(data$weights, data$n) == 1 && max(data$weights, data$n) == 1 &&
    all(y == trunc(y))
  if (are_single) deviance else family$aic(data$y, data$n, mu, data$weights, deviance)
}

glm_result <- function(fit, model, data, family, intercept) {
  step <- if (is.null(fit$step$condensed_rows)) fit$step else as_of_all_rows(fit$step)
  rank <- step$qr$rank
  terms <- column_names(model$x)
  by_row <- function(values) setNames(to_base(values), data$row_names)
  eta <- by_row(fit$eta)
  mu <- by_row(fit$mu)
  weights <- data$weights
  null_mean <- if (intercept) {
    sum(model$weights * model$y) / sum(model$weights) + 0 * model$y
  } else {
    model$family$linkinv(model$offset)
  }
  count <- sum(model$weights != 0)
  list(
    coefficients = setNames(replace(fit$coefficients, is.na(step$coefficients), NA), terms),
    residuals = by_row((model$y - fit$mu) / model$family$mu.eta(fit$eta)), fitted.values = mu,
    effects = setNames(as.vector(step$effects), effect_names(step, terms)),
    R = square_factor(step, terms), rank = rank, qr = reported_qr(step$qr, model$tol),
    family = family, linear.predictors = eta, deviance = fit$deviance,
    aic = criterion(family, data, model$y, mu, fit$deviance) + 2 * rank,
    null.deviance = sum(model$family$dev.resids(model$y, null_mean, model$weights)),
    iter = fit$iter, weights = by_row(step$weights), prior.weights = by_row(weights),
    df.residual = count - rank, df.null = count - intercept, y = by_row(data$y),
    converged = fit$converged, boundary = fit$boundary
  )
}
