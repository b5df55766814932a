#' Covariance and correlation
#'
#' `cov()`, `var()`, `sd()`, `cor()`, `cov2cor()` and `mahalanobis()` take base R's arguments.
#' Pearson's method runs on the device with every `use`. Columns are centred first, so data far from
#' the origin loses nothing. Spearman's method runs there too, except pairwise with missing
#' values. That and Kendall's go through a [host copy][fallback].
#'
#' With pairwise observations, a pair whose shared rows do not vary, or lie far from their column
#' means, is computed again on the host. So is everything if a value is infinite.
#' @return As in base R. A matrix stays on the device, and the result for two vectors is a number.
#' @usage NULL
#' @examplesIf nrow(listContexts()) > 0
#' x <- vclMatrix(USArrests, type = "float")
#' cov(x)
#' cor(x)
#' @name covariance
#' @aliases cov var sd cor cov2cor mahalanobis
#' @include dense-classes.R
NULL

match_use <- function(use) {
  ways <- c("all.obs", "complete.obs", "pairwise.complete.obs", "everything", "na.or.complete")
  use <- ways[pmatch(use, ways)[1L]]
  if (is.na(use)) abort("argument", "invalid 'use' argument")
  use
}

# The second pass takes out the rounding of the first mean.
#' @export
centred.default <- function(x, na.rm = FALSE) {
  for (pass in 1:2) x <- by_line(x, "-", column_means(x, na.rm = na.rm), 2L)
  x
}

#' @export
centred_products.default <- function(x, y) crossprod(x, y)

#' @export
zero_if_missing.default <- function(x) fill_where(x, is.na(x), 0)

# What the extremes of its columns tell of a matrix, and its `deviations` from their means, divided
# by `scales`. Those are zero in a column that is not finite.
surveyed <- function(x) {
  low <- as.vector(reduce_lines("min", x, 2L))
  high <- as.vector(reduce_lines("max", x, 2L))
  sizes <- pmax(abs(low), abs(high))
  scales <- taming_scales(sizes, x)
  deviations <- centred(divided_lines(x, scales, 2L))
  list(
    has_na = is.na(low) | nrow(x) < 2L, has_infinity = is.infinite(sizes), scales = scales,
    is_flat = is.finite(sizes) & low == high,
    deviations = if (all(is.finite(sizes))) deviations else zero_if_missing(deviations)
  )
}

unit_columns <- function(x) {
  lengths <- sqrt(pmax(column_sums(x^2) - if (is_sparse(x)) column_sums(x)^2 / nrow(x) else 0, 0))
  by_line(x, "/", fill_where(lengths, lengths == 0, 1), 2L)
}

# Each cell times its row's and its column's power of two. Their product may be out of range where
# the result is not, so it is applied in two halves.
rescaled <- function(result, scales) {
  scales <- scales[c(1L, length(scales))]
  if (all(unlist(scales) == 1)) {
    return(result)
  }
  halves <- lapply(scales, function(scales) power_of_two_near(sqrt(scales)))
  for (part in list(halves, Map(`/`, scales, halves))) {
    result <- result * tcrossprod(part[[1L]], part[[2L]])
  }
  result
}

within_one <- function(r) pmin(pmax(r, -1), 1)

# `columns` marks some of each side's. Their rows and columns of the result get `value`.
fill_pairs <- function(result, columns, value) {
  if (any(columns[[1L]])) result[columns[[1L]], ] <- value
  if (any(columns[[length(columns)]])) result[, columns[[length(columns)]]] <- value
  result
}

# `sides` is one matrix, or two. A column with a missing value makes its results missing.
whole_columns <- function(sides, correlate) {
  count <- nrow(sides[[1L]])
  surveys <- lapply(sides, surveyed)
  each <- function(name) lapply(surveys, `[[`, name)
  unusable <- each("has_na")
  deviations <- each("deviations")
  if (correlate) {
    if (any(unlist(each("is_flat")) & !unlist(unusable))) warn("the standard deviation is zero")
    unusable <- Map(`|`, unusable, each("is_flat"))
    deviations <- lapply(deviations, unit_columns)
  }
  result <- centred_products(deviations[[1L]], deviations[2L][[1L]])
  result <- if (correlate) within_one(result) else rescaled(result / (count - 1), each("scales"))
  result <- fill_pairs(fill_pairs(result, each("has_infinity"), NaN), unusable, NA)
  if (correlate && length(sides) == 1L && count >= 2L) diag(result) <- 1
  result
}

# Each sum is over the rows that a pair shares, which products with the masks pick out.
shared_rows <- function(sides, correlate) {
  x <- sides[[1L]]
  y <- sides[[length(sides)]]
  present <- lapply(sides, function(x) cast(!is.na(x), typeof(x)))[c(1L, length(sides))]
  scales <- lapply(sides, function(x) taming_scales(line_sizes(x, 2L), x))
  tamed <- function(x, scales) zero_if_missing(centred(divided_lines(x, scales, 2L), TRUE))
  values <- Map(tamed, sides, scales)[c(1L, length(sides))]
  counts <- crossprod(present[[1L]], present[[2L]])
  over_shared <- function(f) {
    left <- crossprod(f(values[[1L]]), present[[2L]])
    list(left, if (length(sides) == 1L) t(left) else crossprod(present[[1L]], f(values[[2L]])))
  }
  sums <- over_shared(identity)
  squares <- over_shared(function(x) x^2)
  root <- function(x) sqrt(pmax(x, 0))
  variations <- Map(function(squares, sums) squares - sums^2 / counts, squares, sums)
  result <- crossprod(values[[1L]], values[[2L]]) - sums[[1L]] * sums[[2L]] / counts
  result <- result / if (correlate) Reduce(`*`, lapply(variations, root)) else counts - 1
  result <- if (correlate) within_one(result) else rescaled(result, scales)
  result <- fill_where(result, counts < 2, NA)

  is_sound <- variations[[1L]] > squares[[1L]] / 64 & variations[[2L]] > squares[[2L]] / 64
  doubtful <- counts >= 2 & (is.na(is_sound) | !is_sound)
  rows <- which(row_sums(doubtful) > 0)
  cols <- which(column_sums(doubtful) > 0)
  if (length(rows) > 0L) {
    columns <- list(x[, rows, drop = FALSE], y[, cols, drop = FALSE])
    f <- if (correlate) stats::cor else stats::cov
    use <- list(use = "pairwise.complete.obs")
    result[rows, cols] <- with_lapack("pairs", f, columns, use, "unusual input")
  }
  result
}

# The rows in which no side has a missing value.
complete_rows <- function(sides) {
  is_short <- Reduce(`|`, lapply(sides, function(x) reduce_lines("any", is.na(x), 1L)))
  if (any(is_short)) lapply(sides, keep_rows, !is_short) else sides
}

# NULL for what only base R can answer.
pearson <- function(sides, use, correlate) {
  has <- function(test) any(vapply(sides, function(x) any(test(x)), NA))
  if (use == "pairwise.complete.obs") {
    return(if (!has(is.infinite)) shared_rows(sides, correlate))
  }
  if (use == "all.obs" && has(is.na)) abort("numeric", "missing observations in cov/cor")
  if (use %in% c("complete.obs", "na.or.complete")) sides <- complete_rows(sides)
  if (use == "complete.obs" && nrow(sides[[1L]]) == 0L) {
    abort("numeric", "no complete element pairs")
  }
  whole_columns(sides, correlate)
}

spearman <- function(sides, use, correlate) {
  # Each pair would need ranks of its own.
  is_ragged <- use == "pairwise.complete.obs" && (!correlate || any(vapply(sides, anyNA, NA)))
  if (is_ragged || !all(vapply(sides, is_sortable, NA))) {
    return(NULL)
  }
  if (use %in% c("complete.obs", "na.or.complete")) sides <- complete_rows(sides)
  ranks <- lapply(sides, function(x) cast(ranks_keeping_na(x, "average"), typeof(x)))
  pearson(ranks, use, correlate)
}

covary_on_host <- function(op, operands, use, method) {
  arguments <- c(list(use = use), if (op != "var") list(method = method))
  result <- with_lapack(op, original_of(op), operands, arguments, "no method")
  if (is.matrix(result)) back_on_device(result, operands) else result
}

covary <- function(op, x, y, use, method) {
  operands <- c(list(x), if (!is.null(y)) list(y))
  use <- match_use(use)
  has_matrix <- length(dim(x)) == 2L || length(dim(y)) == 2L
  is_usual <- all(
    method != "kendall", all_plain(Filter(Negate(is_ours), operands)),
    vapply(operands, length, 0) > 0,
    NROW(x) == NROW(y %or% x), any(op == "var", has_matrix, !is.null(y))
  )
  like <- Find(is_device, lapply(operands, values_of))
  if (!is.null(like)) cpp_check_possible(like, NCOL(x), NCOL(y %or% x))
  result <- if (is_usual) {
    get(method)(lapply(in_common_type(operands), as_column_matrix), use, op == "cor")
  }
  if (is.null(result)) {
    return(covary_on_host(op, operands, use, method))
  }
  labels <- list(column_names(x), column_names(y %or% x))
  if (has_matrix) `dimnames<-`(result, if (any(lengths(labels))) labels) else as.vector(result)
}

#' @export
covariance.deviceArray <- covary

declare(c("cov", "cor"), function(op, x, y, use, method) {
  covariance(op, x, y, use, match.arg(method, c("pearson", "kendall", "spearman")))
}, 2L, c("dense", "sparse", "cluster"))

declare("var", function(x, y, na.rm, use) {
  if (missing(use)) use <- if (check_flag(na.rm)) "na.or.complete" else "everything"
  covariance("var", x, y, use, "pearson")
}, 2L, c("dense", "sparse", "cluster"))

declare("sd", function(x, na.rm) spread(x, na.rm), takes = c(any_rank, "sparse"))

#' @export
spread.deviceArray <- function(x, na.rm) {
  x <- cpp_reshape(x, length(x))
  variance <- var(x, na.rm = na.rm)
  scale <- if (has_left_range(variance, x)) taming_scales(max(0, abs(x), na.rm = TRUE), x) else 1
  sqrt(if (scale == 1) variance else var(x / scale, na.rm = na.rm)) * scale
}

declare("cov2cor", on_host = list(to_matrix = TRUE), function(V) {
  if (!is_square(V) || !is.numeric(V)) abort("shape", "`V` is not a square numeric matrix.")
  scales <- 1 / sqrt(as.vector(diagonal_cells(V)))
  if (!all(is.finite(scales))) warn("diag(.) had 0 or NA entries; non-finite result is doubtful")
  `diag<-`(V * broadcast(scales, V, 1L) * broadcast(scales, V, 2L), value = 1)
})

declare("mahalanobis", operands = 3L, function(x, center, cov, inverted, ...) {
  if (!is_device(x)) x <- back_on_device(host_data(x, "x") + 0, list(center, cov))
  if (!is.matrix(x)) x <- t(x)
  if (!isFALSE(center)) x <- sweep(x, 2L, center)
  if (!check_flag(inverted)) cov <- solve(cov, ...)
  with_labels(row_sums(x %*% cov * x), list(rownames(x)))
})
