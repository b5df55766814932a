# Statistics of every row or column at once, for apply() and the functions of ?rowMins.

line_extremes <- function(reducer, x, margin, na.rm = FALSE) {
  result <- reduce_lines(reducer, x, margin, na.rm)
  if (!(na.rm || length(x) == 0L) || !anyNA(result)) {
    return(result)
  }
  fill_where(result, is.na(result), if (reducer == "min") Inf else -Inf)
}

# Two passes, and the first one's rounding is taken out again.
line_variances <- function(x, margin, na.rm = FALSE, center = NULL) {
  x <- as_floating(check_matrix(x))
  deviations <- by_line(x, "-", center %or% reduce_lines("mean", x, margin, na.rm), margin)
  count <- dim(x)[3L - margin]
  if (na.rm) {
    deviations <- fill_where(deviations, is.na(x), 0)
    count <- reduce_lines("integer_sum", !is.na(x), margin)
  }
  squares <- reduce_lines("sum", deviations^2, margin)
  if (is.null(center)) {
    squares <- pmax(squares - reduce_lines("sum", deviations, margin)^2 / count, 0)
  }
  fill_where(squares / (count - 1L), count < 2L, NA)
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
  var = line_variances,
  sd = function(...) sqrt(line_variances(...))
)
