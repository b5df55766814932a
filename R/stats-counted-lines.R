# Counts, weighted statistics and log-sum-exps of every column, for the functions of ?rowMedians.

# matrixStats takes `value` in the type of `x`.
has_value <- function(x, value) {
  if (length(value) != 1L || !is_plain_number(value)) {
    abort("argument", "`value` must be one number, TRUE, FALSE or NA, not %s.", describe(value))
  }
  value <- as.vector(to_base(value), base::typeof(x))
  if (is.na(value)) is.na(x) else x == value
}

counts_of_columns <- function(x, lines, value = TRUE, na.rm = FALSE) {
  reduce_lines("integer_sum", has_value(x, value), 2L, na.rm)
}

# Here TRUE is any number but 0.
truths_of_columns <- function(reducer) {
  function(x, lines, value = TRUE, na.rm = FALSE) {
    reduce_lines(reducer, if (isTRUE(value)) x != 0L else has_value(x, value), 2L, na.rm)
  }
}

# The largest term is left out of the sum, so that log1p() keeps the digits of the others.
log_sum_exps_of_columns <- function(x, lines, na.rm = FALSE) {
  x <- as_floating(x)
  rows <- cpp_reshape(reduce_lines("which_max", x, 2L, TRUE), c(1L, ncol(x)))
  peaks <- flattened(cells_in_columns(x, rows))
  terms <- exp(by_line(x, "-", fill_where(peaks, !is.finite(peaks), 0), 2L))
  terms <- fill_where(terms, by_line(cpp_line_numbers(x, 1L), "==", flattened(rows), 2L), 0)
  without_values <- if (check_flag(na.rm) || nrow(x) == 0L) -Inf else 0
  log1p(column_sums(terms, na.rm)) + fill_where(peaks, is.na(peaks), without_values)
}

are_usual_weights <- function(w) {
  is.null(w) || is.numeric(w) && all_cellwise(list(w)) && all(is.finite(w) & w >= 0)
}

# Those for the `lines` that are picked from that `margin` of `x`.
given_weights <- function(x, margin, lines, w) {
  if (!is.null(w) && length(w) != dim(x)[margin]) {
    noun <- c("rows", "columns")[margin]
    abort("shape", "`w` has %.0f values, but `x` has %d %s.", length(w), dim(x)[margin], noun)
  }
  if (is.null(w) || is.null(lines)) w else w[line_positions(x, lines, margin)]
}

# The `weights` of the cells, their `totals` and the `means`. A cell that does not count has the
# weight 0, and `sums_of()` leaves it out whatever it holds.
weighted_columns <- function(x, w, na.rm) {
  weights <- broadcast(cells_of(w), x, 1L)
  if (check_flag(na.rm)) weights <- fill_where(weights, is.na(x), 0)
  sums_of <- function(terms) column_sums(fill_where(terms, weights == 0L, 0))
  totals <- column_sums(weights)
  means <- sums_of(x * by_line(weights, "/", totals, 2L))
  list(weights = weights, totals = totals, means = means, sums_of = sums_of)
}

weighted_means_of_columns <- function(x, lines, w = NULL, na.rm = FALSE) {
  if (is.null(w) || length(x) == 0L) {
    return(column_means(x, na.rm))
  }
  found <- weighted_columns(as_floating(x), w, na.rm)
  fill_where(found$means, found$totals == 0L, NaN)
}

# `spread` is "var" or "sd".
weighted_spreads_of_columns <- function(spread) {
  function(x, lines, w = NULL, na.rm = FALSE) {
    if (is.null(w) || length(x) == 0L) {
      return(line_functions[[spread]](x, 2L, na.rm))
    }
    found <- scaled_weighted_variances(as_floating(x), w, na.rm)
    if (spread == "sd") {
      sqrt(found$values) * found$scales
    } else {
      found$values * found$scales * found$scales
    }
  }
}

# In units of the squares of the `scales`.
scaled_weighted_variances <- function(x, w, na.rm) {
  counted <- fill_where(x, broadcast(cells_of(w), x, 1L) == 0L, 0)
  scales <- taming_scales(line_sizes(counted, 2L), x)
  x <- divided_lines(x, scales, 2L)
  found <- weighted_columns(x, w, na.rm)
  counts <- found$weights != 0L
  is_void <- reduce_lines("integer_sum", counts, 2L) < 2L |
    reduce_lines("any", counts & is.na(x), 2L)
  if (any(found$totals <= 1L & !is_void, na.rm = TRUE)) {
    warn("The weights add up to at most one observation, so the variance is not valid.")
  }
  squares <- found$sums_of(by_line(x, "-", found$means, 2L)^2 * found$weights)
  list(values = fill_where(squares / (found$totals - 1L), is_void, NA), scales = scales)
}
