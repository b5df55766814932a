#' Covariance and correlation
#'
#' `cov()`, `var()`, `sd()`, `cor()`, `cov2cor()` and `mahalanobis()` take base R's arguments.
#' Pearson's method runs on the device with every `use`. Columns are centred first, so data far from
#' the origin loses nothing. Rank methods and infinite values go through a [host copy][fallback].
#'
#' With pairwise observations, a pair whose shared rows do not vary, or lie far from their column
#' means, is computed again on the host.
#' @return As in base R. A matrix stays on the device, and the result for two vectors is a number.
#' @usage NULL
#' @examplesIf nrow(listContexts()) > 0
#' x <- vclMatrix(USArrests, type = "float")
#' cov(x)
#' cor(x)
#' @name covariance
#' @aliases cov var sd cor cov2cor mahalanobis
#' @include classes.R
NULL

match_use <- function(use) {
  ways <- c("all.obs", "complete.obs", "pairwise.complete.obs", "everything", "na.or.complete")
  use <- ways[pmatch(use, ways)[1L]]
  if (is.na(use)) abort("argument", "invalid 'use' argument")
  use
}

# Missing cells become zeros. The second pass takes out the rounding of the first mean.
centred <- function(x) {
  for (pass in 1:2) x <- x - spread(colMeans(x, na.rm = TRUE), x, 2L)
  fill_where(x, is.na(x), 0)
}

# Columns of length 1, or of NaN if they were zero. Dividing by the largest keeps squares in range.
normalised <- function(x) {
  x <- x / spread(reduce_lines("max", abs(x), 2L), x, 2L)
  x / spread(sqrt(colSums(x^2)), x, 2L)
}

within_one <- function(r) pmin(pmax(r, -1), 1)

# `sides` is one matrix, or two. A column with a missing value makes its results missing.
whole_columns <- function(sides, correlate) {
  has_na <- lapply(sides, function(x) as.vector(reduce_lines("any", is.na(x), 2L)))
  sides <- lapply(sides, centred)
  unusable <- has_na
  if (correlate) {
    is_flat <- lapply(sides, function(x) as.vector(reduce_lines("all", x == 0, 2L)))
    if (any(unlist(is_flat) & !unlist(has_na))) warn("the standard deviation is zero")
    unusable <- Map(`|`, has_na, is_flat)
    sides <- lapply(sides, function(x) {
      x <- normalised(x)
      fill_where(x, is.na(x), 0)
    })
  }
  result <- crossprod(sides[[1L]], sides[[length(sides)]])
  result <- if (correlate) within_one(result) else result / (nrow(sides[[1L]]) - 1)
  missing <- spread(unusable[[1L]], result, 1L) | spread(unusable[[length(sides)]], result, 2L)
  result <- fill_where(result, missing, NA)
  if (correlate && length(sides) == 1L) diag(result) <- 1
  result
}

# Each sum is over the rows that a pair shares, which products with the masks pick out.
shared_rows <- function(sides, correlate) {
  x <- sides[[1L]]
  y <- sides[[length(sides)]]
  present <- lapply(sides, function(x) cast(!is.na(x), typeof(x)))[c(1L, length(sides))]
  values <- lapply(sides, centred)[c(1L, length(sides))]
  counts <- crossprod(present[[1L]], present[[2L]])
  over_shared <- function(f) {
    left <- crossprod(f(values[[1L]]), present[[2L]])
    list(left, if (length(sides) == 1L) t(left) else crossprod(present[[1L]], f(values[[2L]])))
  }
  sums <- over_shared(identity)
  squares <- over_shared(function(x) x^2)
  spreads <- Map(function(squares, sums) squares - sums^2 / counts, squares, sums)
  result <- crossprod(values[[1L]], values[[2L]]) - sums[[1L]] * sums[[2L]] / counts
  result <- result / if (correlate) sqrt(spreads[[1L]]) * sqrt(spreads[[2L]]) else counts - 1
  if (correlate) result <- within_one(result)
  result <- fill_where(result, counts < 2, NA)

  is_sound <- function(i) map_op("is_true", spreads[[i]] > squares[[i]] / 64)
  doubtful <- counts >= 2 & !(is_sound(1L) & is_sound(2L))
  rows <- which(reduce_lines("any", doubtful, 1L))
  cols <- which(reduce_lines("any", doubtful, 2L))
  if (length(rows) > 0L) {
    columns <- list(x[, rows, drop = FALSE], y[, cols, drop = FALSE])
    f <- if (correlate) stats::cor else stats::cov
    result[rows, cols] <- with_lapack("pairs", f, columns, list(use = "pairwise.complete.obs"))
  }
  result
}

# The rows of `x` in which none of `sides` has a missing value.
complete_rows <- function(x, sides) {
  is_short <- Reduce(`|`, lapply(sides, function(x) reduce_lines("any", is.na(x), 1L)))
  if (any(is_short)) x[!is_short, , drop = FALSE] else x
}

# NULL for what only base R can answer.
pearson <- function(sides, use, correlate) {
  if (use %in% c("complete.obs", "na.or.complete")) {
    sides <- lapply(sides, complete_rows, sides)
  }
  has <- function(test) any(vapply(sides, function(x) any(test(x)), NA))
  if (nrow(sides[[1L]]) < 2L || has(is.infinite)) {
    return(NULL)
  }
  if (use == "all.obs" && has(is.na)) abort("numeric", "missing observations in cov/cor")
  method <- if (use == "pairwise.complete.obs") shared_rows else whole_columns
  method(lapply(sides, with_labels, NULL), correlate)
}

covary_on_host <- function(op, operands, use, method) {
  arguments <- c(list(use = use), if (op != "var") list(method = method))
  result <- through_host(op, with_lapack(op, get(op, asNamespace("stats")), operands, arguments))
  if (is.matrix(result)) back_on_device(result, operands) else result
}

covary <- function(op, x, y, use, method) {
  operands <- c(list(x), if (!is.null(y)) list(y))
  use <- match_use(use)
  has_matrix <- is.matrix(x) || is.matrix(y)
  is_usual <- all(
    method == "pearson", all_plain(operands), vapply(operands, length, 0) > 0,
    NROW(x) == NROW(y %or% x), any(op == "var", has_matrix, !is.null(y))
  )
  result <- if (is_usual) {
    pearson(lapply(in_common_type(operands), as_column_matrix), use, op == "cor")
  }
  if (is.null(result)) {
    return(covary_on_host(op, operands, use, method))
  }
  if (has_matrix) with_labels(result, list(colnames(x), colnames(y %or% x))) else as.vector(result)
}

set_covariance_methods <- function(set_method, covary) {
  force(covary)
  for (name in c("cov", "cor")) {
    set_method(name, function(x, y = NULL, use = "everything",
                              method = c("pearson", "kendall", "spearman")) {
      method <- as_base(match.arg(method, c("pearson", "kendall", "spearman")))
      covary(as.vector(.Generic), x, y, use, method)
    }, 2L)
  }
  set_method("var", function(x, y = NULL, na.rm = FALSE, use) {
    if (missing(use)) use <- if (check_flag(na.rm)) "na.or.complete" else "everything"
    covary("var", x, y, use, "pearson")
  }, 2L)
}

set_covariance_methods(set_device_method, covary)

set_device_method("sd", function(x, na.rm = FALSE) {
  sqrt(var(cpp_reshape(x, length(x)), na.rm = na.rm))
})

set_device_method("cov2cor", function(V) {
  if (!is_square(V) || !is.numeric(V)) abort("shape", "`V` is not a square numeric matrix.")
  scales <- sqrt(1 / as.vector(diag(V)))
  if (!all(is.finite(scales))) warn("diag(.) had 0 or NA entries; non-finite result is doubtful")
  `diag<-`(V * spread(scales, V, 1L) * spread(scales, V, 2L), value = 1)
})

set_device_method("mahalanobis", function(x, center, cov, inverted = FALSE, ...) {
  if (!is_device(x)) x <- back_on_device(host_data(x, "x") + 0, list(center, cov))
  if (!is.matrix(x)) x <- t(x)
  if (!isFALSE(center)) x <- sweep(x, 2L, center)
  if (!check_flag(inverted)) cov <- solve(cov, ...)
  with_labels(rowSums(x %*% cov * x), list(rownames(x)))
}, 3L)
