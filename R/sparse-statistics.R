# Statistics of sparse matrices, by the steps of core-primitives.R. None makes its operand dense.

#' @include sparse-class.R
NULL

#' @export
cast.vclSparseMatrix <- function(x, type) map_values(x, function(values) cast(values, type))

if_it_fits <- function(result) {
  result %or% abort("memory", "The sparse matrix does not fit. Raise gpuMemoryLimit().")
}

# For each entry, its row's (margin 1) or its column's value.
values_by_entry <- function(x, values, margin) {
  if (length(values) == 1L) values else if_it_fits(cpp_cells_under(x, values, margin == 2L))
}

# `f` of the entries, and of the value that each one's line has in `values`.
map_by_line <- function(x, values, margin, f) {
  map_bands(x, function(band, rows) {
    own <- if (margin == 1L) for_rows(values, rows) else values
    cpp_with_values(band, f(band@values, values_by_entry(band, own, margin)))
  })
}

# Only for an `op` that leaves zeros as they are, or lines that are stored in full.
#' @export
by_line.vclSparseMatrix <- function(x, op, values, margin) map_by_line(x, values, margin, get(op))

# A matrix shaped like `x` whose cells have their line's value, which is stored unless it is 0.
lines_filled_with <- function(x, values, margin) {
  like <- function(m) vclSparseMatrix(m, typeof(x), cpp_context(x@values))
  across <- like(t(if (margin == 1L) rep(1, ncol(x)) else values))
  map_bands(x, function(band, rows) {
    like(matrix(if (margin == 1L) values[rows] else rep(1, length(rows)))) %*% across
  })
}

# `x` ready for by_line(). A product or quotient fills only the lines whose zeros it spoils, as a
# division by the total of an empty line does. Any other `op` that changes zeros makes it dense.
sweepable <- function(x, op, values, margin) {
  zeros <- get(op)(0, values)
  if (is_zero(zeros)) {
    return(as_floating(x))
  }
  if (!op %in% c("*", "/") || length(margin) != 1L || length(values) == 1L) {
    return(dense_of(x))
  }
  x <- as_floating(x)
  x + 0 * lines_filled_with(x, as.vector(is.na(zeros)) + 0, margin)
}

#' @export
zero_if_missing.vclSparseMatrix <- function(x) without_missing(x)

# How many cells of each line are not stored.
unstored <- function(x, margin) {
  x@Dim[3L - margin] - sparse_sums(map_values(x, function(values) is.na(values) | TRUE), margin)
}

# What is left of a line's statistic once a zero has joined its entries.
with_a_zero <- list(
  min = function(x, na.rm) pmin(x, 0L, na.rm = na.rm), prod = function(x, na.rm) x * 0,
  max = function(x, na.rm) pmax(x, 0L, na.rm = na.rm), any = function(x, na.rm) x,
  all = function(x, na.rm) x & FALSE
)

# Beside any `zeros`, finite values cannot change a product, unless by overflowing first.
needed_factors <- function(values, zeros) {
  fill_where(as_floating(values), zeros > 0L & is.finite(values), 0)
}

#' @export
reduce_lines.vclSparseMatrix <- function(reducer, x, margin, na.rm = FALSE) {
  if (reducer %in% c("sum", "integer_sum", "wide_integer_sum", "mean")) {
    return((if (reducer == "mean") sparse_means else sparse_sums)(x, margin, na.rm))
  }
  if (reducer == "prod") x <- map_by_line(x, unstored(x, margin), margin, needed_factors)
  # A band has no extreme where all its values are skipped.
  skips <- check_flag(na.rm) && reducer %in% c("min", "max")
  result <- over_bands(x, margin, reducer = reducer, na.rm = skips, function(band, rows) {
    reduce_rows(reducer, lines_as_rows(band, margin), na.rm)
  })
  with_labels(result, list(x@Dimnames[[margin]]))
}

reduce_rows <- function(reducer, rows, na.rm) {
  rows <- in_one_piece(rows)
  counts <- diff(as.vector(rows@starts))
  # The extreme of no entries is NA, and must give way to the zeros.
  longest <- max(0L, counts)
  entries <- cpp_reduce_groups(reducer, rows@values, rows@starts, longest, check_flag(na.rm))
  entries <- cpp_reshape(entries, length(counts))
  has_zeros <- counts < ncol(rows)
  if (reducer %in% c("min", "max")) entries <- fill_where(entries, has_zeros & counts == 0L, 0L)
  joined <- with_a_zero[[reducer]](entries, na.rm)
  map_op("ifelse", has_zeros, joined, entries, extents = length(counts))
}

#' @export
deviation_sums.vclSparseMatrix <- function(x, margin, center, na.rm) {
  if (margin == 2L && is_banded(x)) {
    # Each band then visits the device once.
    sums <- summed_over_bands(x, function(band, rows) {
      cpp_join(lapply(deviation_sums(band, margin, center, na.rm), as_column_matrix), TRUE)
    })
    labelled <- function(k) with_labels(flattened(sums[, k, drop = FALSE]), list(colnames(x)))
    return(list(plain = labelled(1L), squares = labelled(2L)))
  }
  gaps <- map_by_line(x, center, margin, function(values, center) {
    if (na.rm) fill_where(values - center, is.na(values), 0) else values - center
  })
  zeros <- unstored(x, margin)
  list(
    plain = sparse_sums(gaps, margin) - zeros * center,
    squares = sparse_sums(gaps^2, margin) + fill_where(zeros * center^2, zeros == 0L, 0)
  )
}

# Only columns that are more than half full are centred, which at most doubles their entries. The
# mean of any other is less than its standard deviation, so taking it out later cancels little.
#' @export
centred.vclSparseMatrix <- function(x, na.rm = FALSE) {
  means <- as.vector(column_means(x, na.rm = na.rm))
  is_full <- is.finite(means) & 2 * as.vector(unstored(x, 2L)) < nrow(x)
  if (!any(is_full)) {
    return(x)
  }
  x - lines_filled_with(x, replace(means, !is_full, 0), 2L)
}

#' @export
centred_products.vclSparseMatrix <- function(x, y) {
  products <- as_operand(crossprod(x, y), "x")
  products - nrow(x) * tcrossprod(column_means(x), column_means(y %or% x))
}

# Whole columns stay sparse. Picking rows or ranking them takes a dense matrix.
#' @export
covariance.vclSparseMatrix <- function(op, x, y, use, method) {
  operands <- lapply(c(list(x), if (!is.null(y)) list(y)), function(side) {
    if (is_sparse(side)) side else uploaded_beside(side, Find(is_sparse, list(x, y)), "y")
  })
  is_complete <- match_use(use) == "everything" || !any(vapply(operands, anyNA, NA))
  if (method != "pearson" || !is_complete) operands <- lapply(operands, as_operand, "x")
  use <- if (is_complete && match_use(use) == "pairwise.complete.obs") "everything" else use
  covary(op, operands[[1L]], operands[2L][[1L]], use, method)
}

#' @export
spread.vclSparseMatrix <- function(x, na.rm) {
  x <- as_floating(x)
  scale <- taming_scales(max(0, abs(x), na.rm = TRUE), x)
  center <- mean(x, na.rm = na.rm) / scale
  count <- length(x) - if (na.rm) sum(map_values(x, is.na)) else 0
  gaps <- map_values(x, function(values) (values / scale - center)^2)
  squares <- sum(gaps, na.rm = na.rm) + (length(x) - count_entries(x)) * center^2
  if (count < 2) NA_real_ else sqrt(squares / (count - 1)) * scale
}

# The trimmed mean of the entries and of so many zeros, without listing those.
trimmed_mean <- function(entries, zeros, trim) {
  values <- sort(c(entries, 0))
  weights <- replace(rep(1, length(values)), match(0, values), zeros)
  count <- sum(weights)
  cut <- min(floor(count * trim), ceiling(count / 2) - 1)
  ends <- cumsum(weights)
  kept <- pmax(0, pmin(ends, count - cut) - pmax(ends - weights, cut))
  sum((values * (kept / sum(kept)))[kept > 0])
}

#' @export
average.vclSparseMatrix <- function(x, trim, na.rm) {
  count <- length(x) - if (na.rm) sum(map_values(x, is.na)) else 0
  if (trim <= 0 || count == 0 || !na.rm && anyNA(x)) {
    return(without_overflow(function(x) sum(x, na.rm = na.rm) / count, x))
  }
  zeros <- length(x) - count_entries(x)
  apply_on_host("mean", function(...) trimmed_mean(c(...), zeros, trim), entry_vectors(x))
}
