# The steps that statistics are written in, so that one algorithm serves every kind of matrix.
#
# Each has a method for dense objects, and others in cluster-generics.R and sparse-statistics.R.
# The small results of a cluster are base objects, which the default methods take.

# Whose methods run when kinds are mixed: 0 for base data, 1 for a device's and 2 for a cluster's.
precedence <- function(x) UseMethod("precedence")

#' @export
precedence.default <- function(x) if (is_device(x)) 1L else 0L

is_ours <- function(x) isS4(x) && (cpp_is_device(x) || precedence(x) > 0L)

leading_operand <- function(operands) {
  operands[[base::which.max(vapply(operands, function(x) if (isS4(x)) precedence(x) else 0L, 0L))]]
}

# All of the values, as a base object.
to_base <- function(x) if (is_device(x)) download(x) else UseMethod("to_base")

#' @export
to_base.default <- function(x) if (cpp_is_misfit(x)) download(x) else x

# The same values and attributes in another element type.
cast <- function(x, type) if (typeof(x) == type) x else UseMethod("cast")

# A matrix as it is, and a vector as one column.
as_column_matrix <- function(x) {
  if (is.matrix(x) || is_sparse(x)) x else UseMethod("as_column_matrix")
}

#' @export
as_column_matrix.default <- function(x) {
  if (length(dim(x)) > 2L) abort("shape", "`x` has %d dimensions, and not 2.", length(dim(x)))
  as.matrix(x)
}

# Unlike colnames(), it never fetches the row names.
column_names <- function(x) UseMethod("column_names")

#' @export
column_names.default <- function(x) colnames(x)

keep_rows <- function(x, rows) UseMethod("keep_rows")

#' @export
keep_rows.default <- function(x, rows) x[rows, , drop = FALSE]

# `x` with a single value wherever `mask` is TRUE.
fill_where <- function(x, mask, value) UseMethod("fill_where")

#' @export
fill_where.default <- function(x, mask, value) replace(x, which(rep_len(mask, length(x))), value)

# The operator named `op` of each cell and its row's (margin 1) or column's value.
by_line <- function(x, op, values, margin) UseMethod("by_line")

# One value for each row (margin 1) or column, by a reducer of src/fuse/reducer_table.cpp.
reduce_lines <- function(reducer, x, margin, na.rm = FALSE) {
  UseMethod("reduce_lines", check_matrix(x))
}

# For each line, the `plain` sum of its differences from `center`, and the sum of their `squares`.
deviation_sums <- function(x, margin, center, na.rm) UseMethod("deviation_sums")

# Columns whose means are zero, or at least small beside their variation.
centred <- function(x, na.rm = FALSE) UseMethod("centred")

# The cross product of such columns about their means. `y` may be NULL.
centred_products <- function(x, y) UseMethod("centred_products", if (is_sparse(y)) y else x)

zero_if_missing <- function(x) UseMethod("zero_if_missing")

# A short base vector that has the same `op` of the Summary group as `x`, with `na.rm` applied.
condensed <- function(x, op, na.rm) UseMethod("condensed")

#' @export
condensed.default <- function(x, op, na.rm) if (na.rm) x[!is.na(x)] else x

# pmax() or pmin(), by the method of the leading operand.
parallel_extreme <- function(name, operands, na.rm) {
  UseMethod("parallel_extreme", leading_operand(operands))
}

# The function named `f` of `x` and small operands, if it gives a row for each row of `x`, or a sum
# over them. The sum is a base object.
for_each_row <- function(f, x, ...) UseMethod("for_each_row", x)
summed_over_rows <- function(f, x, ...) UseMethod("summed_over_rows", x)

#' @export
for_each_row.default <- function(f, x, ...) get(f)(x, ...)

#' @export
summed_over_rows.default <- function(f, x, ...) to_base(get(f)(x, ...))

# Matrices `x` and `y` whose least squares are those of the given ones, with each row multiplied by
# its value of `roots`. That is 0 for the rows that are not `kept`. If the list `is_condensed`, its
# rows are not those of `x`.
weighted_system <- function(x, y, roots, kept) UseMethod("weighted_system")
