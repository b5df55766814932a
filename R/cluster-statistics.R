# Reductions and factorisations of spread objects. See ?clusterMatrix.

#' @include cluster-matrix.R covariance.R spectral.R
NULL

setMethod("Summary", "clusterArray", function(x, ..., na.rm = FALSE) {
  summarise(.Generic, list(x, ...), na.rm)
})

#' @export
mean.clusterArray <- function(x, trim = 0, na.rm = FALSE, ...) {
  if (!isTRUE(trim <= 0)) not_spread("A trimmed mean")
  sum(x * 1, na.rm = na.rm) / if (isTRUE(na.rm)) sum(!is.na(x)) else length(x)
}

setMethod("anyNA", "clusterArray", function(x, recursive = FALSE) any(is.na(x)))

column_counts <- function(x, na.rm) {
  if (check_flag(na.rm)) sum_over_parts("count_present", x) else sum(x@rows)
}

count_present <- function(x) colSums(!is.na(x))

column_sums <- function(x, na.rm) sum_over_parts("colSums", check_matrix(x), na.rm)

column_means <- function(x, na.rm) column_sums(x, na.rm) / column_counts(x, na.rm)

column_variances <- function(x, na.rm, center = NULL) {
  count <- column_counts(x, na.rm)
  deviations <- sweep(x, 2L, center %or% (column_sums(x, na.rm) / count))
  squares <- column_sums(deviations^2, na.rm)
  if (is.null(center)) squares <- pmax(squares - column_sums(deviations, na.rm)^2 / count, 0)
  replace(squares / (count - 1), count < 2, NA)
}

# A worker without rows would turn integer extremes into doubles.
combining <- function(name, combine) {
  force(combine)
  function(x, na.rm) {
    Reduce(combine, from_parts(name, x, na.rm = na.rm)[x@rows > 0 | sum(x@rows) == 0])
  }
}

column_statistics <- list(
  colMins = combining("colMins", base::pmin), colMaxs = combining("colMaxs", base::pmax),
  colProds = combining("colProds", `*`), colSumSqs = combining("colSumSqs", `+`),
  colSums2 = column_sums, colMeans2 = column_means, colVars = column_variances,
  colSds = function(...) sqrt(column_variances(...))
)

# For the functions of ?rowMins.
spread_statistic <- function(name, x, na.rm, ..., useNames) {
  if (startsWith(name, "row")) {
    extra <- lapply(list(...), aligned, x)
    return(on_parts(name, c(list(x, na.rm = na.rm, useNames = useNames), extra)))
  }
  result <- column_statistics[[name]](x, na.rm, ...)
  if (isFALSE(useNames)) unname(result) else result
}

set_cluster_method("colSums", function(x, na.rm = FALSE, dims = 1, ...) column_sums(x, na.rm))
set_cluster_method("colMeans", function(x, na.rm = FALSE, dims = 1, ...) column_means(x, na.rm))

local({
  for (name in c("rowSums", "rowMeans")) {
    set_cluster_method(name, function(x, na.rm = FALSE, dims = 1, ...) {
      on_parts(as.vector(.Generic), list(check_matrix(x), na.rm))
    })
  }
})

# A base operand beside `x`, or a spread one as it is.
spread_like <- function(operand, x) {
  if (is_spread(operand)) {
    return(as_spread_matrix(operand))
  }
  on_parts("matrix_beside", list(aligned(operand, x), x))
}

matrix_beside <- function(data, part) back_on_device(as.matrix(data), list(part))

complete_part <- function(x, ...) complete_rows(x, list(...))

# Columns that are centred and near 1 in size, so that their products neither cancel nor overflow.
standardised <- function(x) {
  low <- colMins(x)
  width <- colMaxs(x) - as.double(low)
  is_flat <- !is.na(width) & width == 0
  scales <- power_of_two_near(ifelse(is.finite(width), width, 0))
  values <- sweep(sweep(x, 2L, ifelse(is_flat, low, colMeans(x))), 2L, scales, "/")
  list(
    values = values, sums = colSums(values), scales = scales, has_na = is.na(low), is_flat = is_flat
  )
}

spread_pearson <- function(sides, correlate) {
  count <- nrow(sides[[1L]])
  sides <- lapply(sides, standardised)
  x <- sides[[1L]]
  y <- sides[[length(sides)]]
  # The second term takes out the rounding of the means.
  result <- crossprod(x$values, if (length(sides) == 2L) y$values) - outer(x$sums, y$sums) / count
  unusable <- outer(x$has_na, y$has_na, "|") | count < 2
  if (!correlate) {
    return(replace(result / (count - 1) * outer(x$scales, y$scales), unusable, NA))
  }
  flat <- outer(x$is_flat, y$is_flat, "|")
  if (any(flat & !unusable)) warn("the standard deviation is zero")
  lengths <- lapply(sides, function(x) sqrt(colSums(x$values^2) - x$sums^2 / count))
  result <- within_one(result / outer(lengths[[1L]], lengths[[length(sides)]]))
  result <- replace(result, unusable | flat, NA)
  if (length(sides) == 1L && count >= 2) diag(result) <- 1
  result
}

usable_rows <- function(sides, use) {
  if (use == "all.obs" && any(vapply(sides, anyNA, NA))) {
    abort("numeric", "missing observations in cov/cor")
  }
  if (use %in% c("complete.obs", "na.or.complete")) {
    sides <- lapply(sides, function(x) on_parts("complete_part", c(list(x), sides)))
  }
  if (use == "complete.obs" && nrow(sides[[1L]]) == 0L) {
    abort("numeric", "no complete element pairs")
  }
  sides
}

covary_spread <- function(op, x, y, use, method) {
  use <- match_use(use)
  if (use == "pairwise.complete.obs" || method != "pearson") {
    not_spread("A pairwise or rank correlation")
  }
  operands <- c(list(x), if (!is.null(y)) list(y))
  sides <- usable_rows(lapply(operands, spread_like, Find(is_spread, operands)), use)
  result <- unname(spread_pearson(sides, op == "cor"))
  labels <- lapply(sides, column_names)[c(1L, length(sides))]
  if (any(lengths(labels))) dimnames(result) <- labels
  if (is.matrix(x) || is.matrix(y)) result else c(result)
}

set_covariance_methods(set_cluster_method, covary_spread)

# A few rows that have the same cross product as the columns of the operands.
r_factor <- function(...) {
  x <- with_labels(cpp_join(lapply(list(...), as_column_matrix_anywhere), TRUE), NULL)
  if (length(x) == 0L) {
    return(x)
  }
  decomposition <- qr(as_floating(x), tol = 0)
  qr.R(decomposition)[, order(decomposition$pivot), drop = FALSE]
}

stacked_factors <- function(...) do.call(rbind, from_parts("r_factor", ...))

set_cluster_method("qr.solve", function(a, b, tol = 1e-7) {
  a <- spread_like(a, if (is_spread(a)) a else b)
  if (missing(tol)) tol <- default_qr_tol(a)
  factors <- unname(stacked_factors(a, aligned(b, a)))
  left <- seq_len(a@cols)
  solution <- as_base(
    base::qr.solve(factors[, left, drop = FALSE], factors[, -left, drop = FALSE], tol), "numeric"
  )
  labels <- list(column_names(a), column_names(b))
  dimnames(solution) <- if (any(lengths(labels))) labels
  if (is.matrix(b)) solution else solution[, 1L]
}, 2L)

set_cluster_method("svd", function(x, nu = min(NROW(x), NCOL(x)), nv = min(NROW(x), NCOL(x)), ...) {
  if (nu != 0) abort("argument", "svd() of spread rows needs `nu = 0`. x %%*%% v gives the scores.")
  as_base(base::svd(stacked_factors(x), 0L, nv), "numeric")
})

#' @export
prcomp.clusterMatrix <- prcomp.deviceArray
