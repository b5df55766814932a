# Work on the margins of arrays, as work on the rows or columns of a matrix. See ?vclArray.

#' @include core-methods.R
NULL

# One value for each cell of those `axes` of `x`.
on_margins <- function(values, x, axes) {
  labels <- dimnames(x)[axes]
  if (length(axes) > 1L) {
    return(with_dim(values, dim(x)[axes], labels))
  }
  `names<-`(values, labels[[1L]])
}

# With the first `count` axes as its rows.
as_matrix_at <- function(x, shape, count) {
  leading <- seq_along(shape) <= count
  cpp_reshape(x, c(prod(shape[leading]), prod(shape[!leading])))
}

local({
  lapply(c("rowSums", "rowMeans", "colSums", "colMeans"), function(name) {
    set_array_function(name, function(x, na.rm = FALSE, dims = 1L) {
      if (is_count(dims) && dims < length(dim(x))) {
        axes <- seq_along(dim(x))
        values <- get(name, topenv())(as_matrix_at(x, dim(x), dims), na.rm)
        on_margins(values, x, axes[(axes <= dims) == startsWith(name, "row")])
      }
    })
  })
})

are_last <- function(axes, shape) identical(axes, length(shape) - length(axes) + seq_along(axes))

# A matrix with a column, or else a row, for each cell of those `axes`.
slices_of <- function(x, axes, by_column) {
  others <- seq_along(dim(x))[-axes]
  order <- if (by_column) c(others, axes) else c(axes, others)
  cells <- permuted_cells(x, dim(x), order)
  as_matrix_at(cells, dim(x)[order], length(if (by_column) others else axes))
}

set_array_function("apply", function(X, MARGIN, FUN, ..., simplify = TRUE) {
  FUN <- match.fun(FUN)
  axes <- axes_of(X, MARGIN)
  has_lines <- length(dim(X)) == length(axes) + 1L
  # Of a matrix, these are not those of its cells.
  unsuited <- if (!has_lines) c("var", "diff", "rev")
  name <- name_among(FUN, setdiff(applied_names(X, ...length() > 0L), unsuited))
  if (any(is.null(axes), is.null(name), !isTRUE(simplify), length(X) == 0L)) {
    return(NULL)
  }
  # Either way round, the slices of the first or the last axes need no copy.
  by_column <- are_last(axes, dim(X))
  slices <- slices_of(X, axes, by_column)
  if (name %in% names(line_functions)) {
    return(on_margins(apply(slices, 1L + by_column, FUN, ...), X, axes))
  }
  columns <- as_given(slices, 1L + by_column)
  if (has_lines) columns <- with_row_names(columns, dimnames(X)[-axes][[1L]])
  result <- applied_to_columns(name, columns, X, axes, list(...))
  if (!is.null(result)) as_result(result)
})

# `f` of each cell and the value for its place on those `axes`. The values are repeated only up to
# the last of them, and recycling does the rest.
swept_cells <- function(x, shape, axes, values, f, ...) {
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

set_array_function("sweep", function(x, MARGIN, STATS, FUN = "-", check.margin = TRUE, ...) {
  FUN <- match.fun(FUN)
  axes <- axes_of(x, MARGIN)
  values <- cells_of(STATS)
  is_usual <- all(
    !is.null(axes), is_operator(FUN), length(x) > 0L, is_any_operand(values),
    length(dim(STATS)) < 2L || identical(dim(STATS), dim(x)[axes]),
    length(values) %in% c(1, prod(dim(x)[axes]))
  )
  if (!is_usual) {
    return(NULL)
  }
  f <- device_version(FUN)
  if (length(values) == 1L) {
    return(f(x, as.vector(values), ...))
  }
  shaped_as(swept_cells(x, dim(x), axes, values, f, ...), x)
})
