# What is recorded in place of a function whose own code would read values on the host. Each is
# given the real result's extents first, and may decline with NULL.

whole_reduction <- function(op) {
  function(.extents, ..., na.rm = FALSE) {
    x <- if (...length() == 1L) ..1 else concatenated(...)
    if (op == "sum" && typeof(x) == "logical" && length(x) <= .Machine$integer.max) {
      cpp_reduce("integer_sum", x, na.rm)
    } else if (is_floating(x) && (!na.rm || op %in% c("sum", "prod"))) {
      cpp_reduce(op, x, na.rm)
    }
  }
}

position_of_extreme <- function(op) {
  function(.extents, x) if (!all(is.na(x))) cpp_reduce(op, x, TRUE)
}

# A statistic of all the cells, by the function of that `name` for columns.
of_one_column <- function(name) {
  function(.extents, x, ..., na.rm = FALSE) {
    is_usual <- all(...length() == 0L, length(.extents) == 1L, is_floating(x), length(x) > 1L)
    if (is_usual && all_finite(x)) get(name, topenv())(cpp_reshape(x, c(length(x), 1L)))
  }
}

same_cells <- function(.extents, x, ...) if (...length() == 0L) cpp_reshape(x, .extents)

device_versions <- c(sapply(c("sum", "prod", "min", "max"), whole_reduction), list(
  anyNA = function(.extents, x) has_missing_cell(x),
  var = of_one_column("colVars"), sd = of_one_column("colSds"),
  median = of_one_column("colMedians"), range = of_one_column("colRanges"),
  which.max = position_of_extreme("which_max"), which.min = position_of_extreme("which_min"),
  sort = function(.extents, x, decreasing = FALSE) {
    if (!anyNA(x)) sorted_columns(flattened(x), decreasing)
  },
  as.vector = same_cells, as.matrix = same_cells,
  as.double = function(.extents, x) flattened(if (is_floating(x)) x else cast(x, "double")),
  c = function(.extents, ...) concatenated(...),
  ifelse = function(.extents, test, yes, no) map_op("ifelse", test, yes, no, extents = .extents),
  matrix = function(.extents, data, byrow = FALSE, ...) {
    filled <- cpp_broadcast(flattened(data), data, if (byrow) rev(.extents) else .extents, FALSE)
    if (byrow) cpp_transpose(filled) else filled
  }
))
