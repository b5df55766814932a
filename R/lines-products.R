# Steps that make a line a matrix of one row or column, or a table: products, scale() and groups.
# Such a value has a `shape`, which is its dim(), and only the rules that heed that may take it.

#' @include lines-values.R
NULL

shape_heeding_names <- c(
  "sum", "prod", "mean", "min", "max", "range", "any", "all", "anyNA", "length", "c", "as.numeric",
  "as.integer", "drop", "t", "%*%", "crossprod", "sd", "median"
)

shape_of <- function(x) if (is_lines(x)) x$shape else dim(x)

# `x` must be new, since this changes it.
with_shape <- function(x, shape) `$<-`(x, "shape", shape)

# The shape of an element-wise result of that `size`.
common_shape <- function(name, operands, size) {
  shapes <- unique(Filter(Negate(is.null), lapply(operands, shape_of)))
  if (length(shapes) > 0L) {
    insist(length(shapes) == 1L, prod(shapes[[1L]]) == size)
    insist(name %in% operators || !is.null(shape_of(operands[[1L]])))
    shapes[[1L]]
  }
}

transposed_line <- function(x) {
  insist(length(x$shape) != 1L)
  shape <- rev(x$shape %or% c(size_of(x), 1L))
  with_shape(with_cells_alone(whole_lines(x)), shape)
}

# A vector is a row on the left of a product, and a column on its right.
shape_in_product <- function(x, is_left) {
  insist(length(shape_of(x)) != 1L)
  shape_of(x) %or% if (is_left) c(1L, size_of(x)) else c(size_of(x), 1L)
}

# A row times a column or a constant matrix, or that times a column.
product_of_lines <- function(x, y) {
  like <- Find(is_lines, list(x, y))
  sides <- lapply(list(x, y), function(x) if (is.matrix(x)) x else whole_lines(lines_like(x, like)))
  shapes <- Map(shape_in_product, sides, c(TRUE, FALSE))
  shape <- c(shapes[[1L]][1L], shapes[[2L]][2L])
  insist(shapes[[1L]][2L] == shapes[[2L]][1L], shape[vapply(sides, is_lines, NA)] == 1L)
  constant <- Find(is.matrix, sides)
  if (is.null(constant)) {
    terms <- as_floating(sides[[1L]]$cells) * sides[[2L]]$cells
    return(with_shape(one_each(reduce_lines("sum", terms, like$margin), like), shape))
  }
  insist(is_plain_number(constant), length(constant) > 0L)
  multiply <- if (is.matrix(x)) `%*%` else crossprod
  with_shape(from_columns(multiply(unname(constant), as_floating(columns_of(like))), like), shape)
}

crossproduct_of_lines <- function(x, y = x) {
  product_of_lines(if (is_lines(x)) transposed_line(x) else t(x), y)
}

# Dimnames are not followed, so the name that a single value takes from them is unknown.
dropped_line <- function(x) {
  insist(is.null(x$shape) || length(x$shape) == 2L && size_of(x) == 1L)
  with_cells(x, x$cells, if (is.null(x$shape)) x$names else unknown_names)
}

scaled_line <- function(x, center = TRUE, scale = TRUE) {
  insist(isTRUE(center), is_flag(scale), size_of(whole_lines(x)) > 1L, cpp_is_finite(x$cells))
  cells <- by_line(x$cells, "-", reduce_lines("mean", x$cells, x$margin), x$margin)
  if (scale) {
    spreads <- line_deviations(x$cells, x$margin)
    insist(all(spreads > 0L))
    cells <- by_line(cells, "/", spreads, x$margin)
  }
  with_shape(with_cells(x, cells, NULL), c(size_of(x), 1L))
}

# A list of the single value that `f` gives for each of `parts`.
each_of <- function(parts, f) {
  insist(is.function(f), length(parts) > 0L)
  values <- lapply(parts, f)
  for (x in values) {
    insist(size_of(x) == 1L, if (is_lines(x)) is.null(x$kept %or% x$shape) else is_numbers(x))
  }
  values
}

values_by_group <- function(x, groups, f, ...) {
  insist(is.null(whole_lines(x)$shape), is.function(f), length(groups) == size_of(x))
  insist(!anyNA(groups))
  each <- each_of(split(positions_of(x), groups), function(positions) {
    f(picked_alike(x, positions), ...)
  })
  do.call(joined_lines, unname(lapply(each, lines_like, x)))
}

# They take a function, which is a stand-in by now.
looping_rules <- list(
  tapply = function(X, INDEX, FUN, ...) {
    insist(is.atomic(INDEX), !any(c("default", "simplify") %in% ...names()))
    values <- values_by_group(X, INDEX, FUN, ...)
    with_shape(with_cells(values, values$cells, levels(as.factor(INDEX))), size_of(values))
  },
  ave = function(x, groups, FUN = mean_of_lines) {
    insist(is.atomic(groups))
    values <- with_cells_alone(values_by_group(x, groups, FUN))
    assigned_lines(x, TRUE, picked_alike(values, as.integer(as.factor(groups))))
  },
  sapply = function(X, FUN) {
    insist(is_numbers(X))
    values <- each_of(X, FUN)
    if (any(vapply(values, is_lines, NA))) do.call(joined_lines, values) else unlist(values)
  }
)
