#' One model for each column
#'
#' Fits `glm(y ~ covariates + x[, j], family)` for every column `j`, as a scan of a genome does. A
#' few thousand columns take the steps of [stats::glm.fit()] together, as products with the
#' covariates, so a matrix in a file is read once and a sparse one is never dense as a whole. The
#' work is in double if the device has that.
#'
#' A row is left out of every model if `y` or a covariate is missing there, and out of one model if
#' that column is. A model whose equations are nearly singular, or whose step leaves the family's
#' range, is fitted by `glm.fit()` on the host. A family that is not one of stats' own has its
#' functions run there.
#'
#' @param x A matrix with a row for each observation: dense, [sparse][vclSparseMatrix] or
#'   [in a file][gpuBedMatrix], on a device or not.
#' @param y The response, in any form that `family` takes. Its rows must be in the order of `x`.
#' @param covariates A vector, matrix or data frame, whose factors are expanded as in a formula, or
#'   `NULL`. Every model also has an intercept.
#' @param family,control As in [stats::glm()].
#' @return A data frame with a row for each column of `x`: its name or number as `term`; the
#'   `estimate`, `std.error`, `statistic` and `p.value` that `summary.glm()` gives; the number `n`
#'   of observations; and a `reason`, which is `NA` unless those four are:
#'
#' | `reason` | The column |
#' |---|---|
#' | `"constant"` | has one value, or none |
#' | `"infinite"` | has an infinite value |
#' | `"collinear"` | is a combination of the covariates |
#' | `"too few observations"` | leaves no degree of freedom for the dispersion |
#' | `"separation"` | has no finite estimate, as when all carriers are cases |
#' | `"did not converge"` | needs more than `control$maxit` steps, or has no valid one |
#' @seealso [gpuGlmFit()], and `vignette("genotypes", "gpumat")`
#' @examplesIf nrow(listContexts()) > 0
#' x <- vclMatrix(infert[c("spontaneous", "induced")])
#' gpuGlmScan(x, infert$case, infert[c("age", "education")], binomial)
#' @export
gpuGlmScan <- function(x, y, covariates = NULL, family = stats::gaussian(), control = list()) {
  family <- as_family(family, parent.frame())
  control <- classify_errors(do.call(stats::glm.control, as.list(control)))
  x <- if (is_any_sparse(x)) vclSparseMatrix(x) else as_column_matrix(as_data(x, "x"))
  if (!is_ours(x)) x <- gpuMatrix(x, type = if (is.double(x)) widest_type(open_context()))
  model <- scan_model(nrow(x), y, covariates, family, control, cpp_context(values_of(x)))
  terms <- colnames(x) %or% as.character(seq_len(ncol(x)))
  columns_at <- column_reader(relabelled(x, NULL))
  room <- min(2^30, gpuMemoryLimit(ctx_id = model$context) / 16) / cpp_type_bytes(model$type)
  width <- max(1, room %/% max(nrow(x), (ncol(model$basis) + 1)^2))
  blocks <- split(seq_len(ncol(x)), (seq_len(ncol(x)) - 1L) %/% width)
  advance <- local_progress("scanning", length(blocks))
  fits <- lapply(unname(blocks), function(columns) {
    advance()
    block <- vclMatrix(columns_at(columns), type = model$type)
    scan_block(if (all(model$is_used)) block else keep_rows(block, which(model$is_used)), model)
  })
  scan_table(terms, do.call(rbind, c(list(blank_fits(0L)), fits)), model)
}

as_family <- function(family, caller) {
  if (is.character(family)) family <- classify_errors(get(family, caller, mode = "function"))
  check_family(if (is.function(family)) classify_errors(family()) else family)
}

# A function that gives some neighbouring columns of `x` as a dense matrix.
column_reader <- function(x) {
  if (!is_sparse(x)) {
    return(function(columns) x[, columns, drop = FALSE])
  }
  turned <- t(x)
  function(columns) t(dense_of(consecutive_rows(turned, columns)))
}

# With the intercept, and with a row of NA wherever a covariate is missing.
covariate_matrix <- function(covariates, count) {
  if (is.factor(covariates) || is.character(covariates)) covariates <- data.frame(covariates)
  if (!is.null(covariates) && NROW(covariates) != count) {
    abort("shape", "`x` has %d rows, but `covariates` has %.0f.", count, NROW(covariates))
  }
  if (length(covariates) == 0L) {
    return(matrix(1, count))
  }
  if (!is.data.frame(covariates)) {
    return(cbind(1, as.matrix(host_data(covariates, "covariates"))))
  }
  classify_errors(model.matrix(~., model.frame(~., covariates, na.action = na.pass)))
}

# What all the models share. The `basis` is orthonormal and spans the covariates, which keeps the
# normal equations well conditioned. The `pairs` are the products of its columns.
scan_model <- function(count, y, covariates, family, control, context) {
  y <- to_base(y)
  if (NROW(y) != count) abort("shape", "`x` has %d rows, but `y` has %.0f.", count, NROW(y))
  design <- covariate_matrix(covariates, count)
  is_used <- classify_errors(complete.cases(y, design))
  if (!any(is_used)) abort("numeric", "No row has `y` and all the covariates.")
  design <- design[is_used, , drop = FALSE]
  check_finite(design, "covariates")
  y <- if (length(dim(y)) == 2L) as.matrix(y)[is_used, , drop = ncol(y) == 1L] else y[is_used]
  given <- list(y = y, start = NULL, etastart = NULL, mustart = NULL)
  data <- initialised(given, family, dim(design))
  decomposed <- qr(design, tol = min(1e-7, control$epsilon / 1000))
  basis <- qr.Q(decomposed)[, seq_len(decomposed$rank), drop = FALSE]
  type <- widest_type(context)
  if (type == "float") control$epsilon <- max(control$epsilon, 1e-6)
  place <- function(v) vclVector(as.double(v), type = type, ctx_id = context)
  on_device <- vclMatrix(basis, type = type, ctx_id = context)
  sides <- which(upper.tri(diag(ncol(basis)), TRUE), arr.ind = TRUE)
  list(
    is_used = is_used, control = control, type = type, context = context, basis = on_device,
    pairs = on_device[, sides[, 1L], drop = FALSE] * on_device[, sides[, 2L], drop = FALSE],
    y = place(data$y), weights = place(data$weights), start = place(family$linkfun(data$mustart)),
    family = fused_family(family) %or% family_on_host(family),
    has_dispersion = !family$family %in% c("binomial", "poisson"),
    host = list(basis = basis, y = y, family = family)
  )
}

# Its functions take and give device matrices, and run on plain vectors.
family_on_host <- function(family) {
  steps <- c("linkinv", "mu.eta", "variance", "dev.resids")
  replace(family, steps, lapply(family[steps], function(f) {
    function(...) {
      like <- Find(is.matrix, list(...))
      on_cells <- function(...) do.call(f, lapply(list(...), rep_len, length(like)))
      values <- apply_on_host(family$family, on_cells, list(...))
      back_on_device(matrix(as.double(values), nrow(like), ncol(like)), list(like))
    }
  }))
}

scan_table <- function(terms, fits, model) {
  freedom <- fits$n - fits$rank
  fits$reason[is.na(fits$reason) & model$has_dispersion & freedom <= 0L] <- "too few observations"
  fits[!is.na(fits$reason), c("estimate", "variance", "pearson")] <- NA
  error <- sqrt(fits$variance * if (model$has_dispersion) fits$pearson / freedom else 1)
  statistic <- fits$estimate / error
  tail <- stats::pt(-abs(statistic), if (model$has_dispersion) pmax(freedom, 1L) else Inf)
  data.frame(
    term = terms, estimate = fits$estimate / fits$unit, std.error = error / fits$unit,
    statistic = statistic, p.value = 2 * tail, n = fits$n, reason = fits$reason
  )
}
