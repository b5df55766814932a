# Work on the margins of arrays, as work on the rows or columns of a matrix. See ?vclArray.

#' @include core-table.R
NULL

# One value for each cell of those `axes` of `x`.
on_margins <- function(values, x, axes) {
  labels <- dimnames(x)[axes]
  if (length(axes) > 1L) {
    return(with_dim(values, dim(x)[axes], labels))
  }
  with_labels(values, list(labels[[1L]]))
}

# With the first `count` axes as its rows.
as_matrix_at <- function(x, shape, count) {
  leading <- seq_along(shape) <= count
  cpp_reshape(x, c(prod(shape[leading]), prod(shape[!leading])))
}

are_last <- function(axes, shape) identical(axes, length(shape) - length(axes) + seq_along(axes))

# A matrix with a column, or else a row, for each cell of those `axes`.
slices_of <- function(x, axes, by_column) {
  others <- seq_along(dim(x))[-axes]
  order <- if (by_column) c(others, axes) else c(axes, others)
  cells <- permuted_cells(x, dim(x), order)
  as_matrix_at(cells, dim(x)[order], length(if (by_column) others else axes))
}

# `f` of each cell and the value for its place on those `axes`. The values are repeated only up to
# the last of them, and recycling does the rest.
swept_cells <- function(x, shape, axes, values, f, ...) {
  if (length(values) == 1L) {
    return(f(flattened(x), values, ...))
  }
  if (are_last(axes, shape)) {
    x <- as_matrix_at(x, shape, axes[1L] - 1L)
    return(f(x, broadcast(values, x, 2L), ...))
  }
  x <- flattened(x)
  leading <- shape[seq_len(max(axes))]
  strides <- replace(double(length(leading)), axes, strides_of(shape[axes]))
  repeated <- for_axes(vector("list", length(leading)), leading, strides)
  f(x, cpp_extract(broadcast(values, x, 1L, length(values)), repeated, prod(leading)), ...)
}
