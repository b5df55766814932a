# Subscripts of arrays, and aperm(). See ?vclArray.

#' @include core-table.R dense-classes.R
NULL

strides_of <- function(shape) cumprod(c(1, shape))[seq_along(shape)]

# A subscript or NULL for each axis, as src/bind_index.cpp takes them.
for_axes <- function(subscripts, shape, strides = strides_of(shape)) {
  `attributes<-`(subscripts, list(extents = as.double(shape), strides = strides))
}

# The subscripts that the calling method was given, of which there are `count`.
axis_subscripts <- function(x, count, frame = parent.frame()) {
  check_rank(x, count)
  names <- lapply(c("i", "j", paste0("..", seq_len(count - 2L)))[seq_len(count)], as.name)
  for_axes(lapply(seq_len(count), function(margin) {
    if (!eval(call("missing", names[[margin]]), frame)) {
      line_positions(x, eval(names[[margin]], frame), margin)
    }
  }), dim(x))
}

# A single subscript as one of the cells, or NULL if base R must make sense of it.
cell_subscript <- function(x, i) {
  if (length(dim(x)) < 2L) {
    return(NULL)
  }
  if (!is.matrix(i) || ncol(i) != length(dim(x)) || is.logical(i)) {
    return(cells_of(i))
  }
  i <- to_base(i)
  if (is.numeric(i) && isTRUE(all(t(i) >= 1 & t(i) <= dim(x)))) {
    c((trunc(i) - 1) %*% strides_of(dim(x))) + 1
  }
}

extract_array_cells <- function(x, i) {
  cells <- cell_subscript(x, i)
  if (!is.null(cells)) extract_cells(flattened(x), cells)
}

extract_axes <- function(x, subscripts, drop) {
  shape <- picked_extents(x, subscripts)
  cells <- cpp_extract(x, subscripts, prod(shape))
  labels <- picked_labels(x, subscripts)
  if (isFALSE(as.logical(drop)) || all(shape != 1L)) {
    return(with_dim(cells, shape, labels))
  }
  plain_if_vector(with_dropped_dim(cells, shape, labels))
}

assign_in_array <- function(x, i, j, ..., value, count) {
  cells <- flattened(x)
  if (count > 1L) {
    subscripts <- axis_subscripts(x, count)
    check_replacement(subscripts, prod(picked_extents(x, subscripts)), value, TRUE)
    return(shaped_as(write_cells(cells, subscripts, value), x))
  }
  single <- if (!missing(i)) cell_subscript(x, i)
  if (missing(i) || !is.null(single)) {
    cells <- assign_into(cells, list(single), value)
    if (length(cells) == length(x)) shaped_as(cells, x) else cells
  }
}

# Axes by number or by name, or NULL unless they are distinct ones of `x`.
axes_of <- function(x, axes) {
  if (is.character(axes)) axes <- match(axes, names(dimnames(x)))
  is_valid <- is.numeric(axes) && !is.object(axes) && length(axes) > 0L && !anyDuplicated(axes)
  if (is_valid && all(axes %in% seq_along(dim(x)))) as.integer(axes)
}

permuted_cells <- function(x, shape, axes) {
  if (!is.unsorted(axes[shape[axes] != 1])) {
    return(flattened(x))
  }
  all <- vector("list", length(shape))
  cpp_extract(x, for_axes(all, shape[axes], strides_of(shape)[axes]), length(x))
}

declare("aperm", takes = c(any_rank, "complex"), function(a, perm = NULL, resize = TRUE) {
  axes <- axes_of(a, perm %or% rev(seq_along(dim(a))))
  if (length(axes) > 0L && length(axes) == length(dim(a)) && isTRUE(resize)) {
    with_dim(permuted_cells(a, dim(a), axes), dim(a)[axes], dimnames(a)[axes])
  }
})
