# Statistics of every row or column at once, for apply() and the functions of ?rowMins.

line_extremes <- function(reducer, x, margin, na.rm = FALSE) {
  result <- reduce_lines(reducer, x, margin, na.rm)
  if (!(na.rm || length(x) == 0L) || !anyNA(result)) {
    return(result)
  }
  fill_where(result, is.na(result), if (reducer == "min") Inf else -Inf)
}

#' @export
deviation_sums.default <- function(x, margin, center, na.rm) {
  deviations <- by_line(x, "-", center, margin)
  if (na.rm) deviations <- fill_where(deviations, is.na(x), 0)
  list(
    plain = reduce_lines("sum", deviations, margin),
    squares = reduce_lines("sum", deviations^2, margin)
  )
}

# The variance of each line, in units of the squares of `scales` if there are any. It takes two
# passes, and the first one's rounding is taken out again.
scaled_variances <- function(x, margin, na.rm, center) {
  x <- as_floating(check_matrix(x))
  middle <- center %or% reduce_lines("mean", x, margin, na.rm)
  count <- dim(x)[3L - margin]
  if (check_flag(na.rm)) count <- count - reduce_lines("integer_sum", is.na(x), margin)
  variances <- function(sums) {
    squares <- if (is.null(center)) pmax(sums$squares - sums$plain^2 / count, 0) else sums$squares
    fill_where(squares / (count - 1L), count < 2L, NA)
  }
  sums <- deviation_sums(x, margin, middle, na.rm)
  # R composes this while the device works, and before the check waits for it.
  ordinary <- variances(sums)
  is_safe <- !has_left_range(sums$squares, x) || is.null(center) && has_ordinary_entries(x)
  scales <- if (!is_safe) {
    taming_scales(pmax(line_sizes(x, margin), abs(as.vector(middle))), x)
  }
  if (all(scales == 1)) {
    return(list(values = ordinary))
  }
  sums <- deviation_sums(by_line(x, "/", scales, margin), margin, middle / scales, na.rm)
  list(values = variances(sums), scales = scales)
}

line_variances <- function(x, margin, na.rm = FALSE, center = NULL) {
  found <- scaled_variances(x, margin, na.rm, center)
  if (is.null(found$scales)) found$values else found$values * found$scales * found$scales
}

line_deviations <- function(x, margin, na.rm = FALSE, center = NULL) {
  found <- scaled_variances(x, margin, na.rm, center)
  if (is.null(found$scales)) sqrt(found$values) else sqrt(found$values) * found$scales
}

# var() is NA for a line that has NaN, where arithmetic gives NaN.
with_na_for_nan <- function(spread) {
  function(x, margin, na.rm = FALSE, center = NULL) {
    result <- spread(x, margin, na.rm, center)
    if (na.rm || !anyNA(result)) {
      return(result)
    }
    fill_where(result, reduce_lines("integer_sum", is.na(x), margin) > 0L, NA)
  }
}

# What each function of a line is for all lines at once.
line_functions <- list(
  sum = function(x, margin, na.rm = FALSE) {
    if (is_floating(x)) {
      return(reduce_lines("sum", x, margin, na.rm))
    }
    sums <- reduce_lines("wide_integer_sum", x, margin, na.rm)
    if (any(abs(sums) > .Machine$integer.max, na.rm = TRUE)) sums else cast(sums, "integer")
  },
  prod = function(...) reduce_lines("prod", ...),
  mean = function(...) reduce_lines("mean", ...),
  any = function(...) reduce_lines("any", ...),
  all = function(...) reduce_lines("all", ...),
  min = function(...) line_extremes("min", ...),
  max = function(...) line_extremes("max", ...),
  var = with_na_for_nan(line_variances),
  sd = with_na_for_nan(line_deviations)
)
