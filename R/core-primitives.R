# The primitives that differ between kinds of object. Base R's functions are written on these, so
# that one definition serves every kind. Each has a method for dense objects, and others in
# cluster-primitives.R and the sparse files. A matrix in a file needs none.
#
# The small results of a cluster are base objects, which the default methods take.

# All of the values, as a base object.
to_base <- function(x) if (is_dense(x)) download(x) else UseMethod("to_base")

#' @export
to_base.default <- function(x) if (is_misfit(x)) download(x) else x

# The element-wise function named `op` of the `operands` and `options`, where `x` leads. `extents`
# is as in declare(). Dense objects need no method, since the definitions are theirs.
map_cells <- function(x, op, operands, options, extents) UseMethod("map_cells")

# `%*%`, crossprod() or tcrossprod().
product <- function(op, x, y) UseMethod("product", leading_operand(list(x, y)))

transposed <- function(x) UseMethod("transposed")

# `[` and `[<-`.
gathered_cells <- function(x, i, j, ..., drop, count) UseMethod("gathered_cells")
scattered_cells <- function(x, i, j, ..., value, count) UseMethod("scattered_cells")

# cbind() or rbind(). The `names` are those of the parts that are vectors.
joined <- function(op, parts, names) UseMethod("joined", leading_operand(parts))

# With those dimnames or names, which have been checked.
relabelled <- function(x, labels) UseMethod("relabelled")

# Without its extents of 1.
dropped <- function(x) UseMethod("dropped")

diagonal_cells <- function(x) UseMethod("diagonal_cells")

true_positions <- function(x) UseMethod("true_positions")

# The mean and the standard deviation of all the cells. NULL if base R must do it.
average <- function(x, trim, na.rm) UseMethod("average")
spread <- function(x, na.rm) UseMethod("spread")

# cov(), cor() or var().
covariance <- function(op, x, y, use, method) UseMethod("covariance", leading_operand(list(x, y)))

solved <- function(a, b, tol, ...) UseMethod("solved")
least_squares_solution <- function(a, b, tol) {
  UseMethod("least_squares_solution", if (!missing(b) && is_distributed(b)) b else a)
}
singular_parts <- function(x, nu, nv) UseMethod("singular_parts")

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

# The operator `op`, a name or a function, of each cell and its row's (margin 1) or column's value.
by_line <- function(x, op, values, margin) UseMethod("by_line")

# One value for each row (margin 1) or column, by a reducer of src/fuse/reducer_table.cpp.
reduce_lines <- function(reducer, x, margin, na.rm = FALSE) {
  UseMethod("reduce_lines", check_matrix(x))
}

#' @export
reduce_lines.default <- function(reducer, x, margin, na.rm = FALSE) {
  base_margin(reducer, margin)(x, na.rm)
}

# Unlike base R's functions of those names, these leave their results on the device.
row_sums <- function(x, na.rm = FALSE) reduce_lines("sum", x, 1L, na.rm)
column_sums <- function(x, na.rm = FALSE) reduce_lines("sum", x, 2L, na.rm)
column_means <- function(x, na.rm = FALSE) reduce_lines("mean", x, 2L, na.rm)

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
