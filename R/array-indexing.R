# Subscripts of arrays, and aperm(). See ?vclArray.

#' @include core-methods.R dense-classes.R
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

extract_array_cells <- function(x, i, drop) {
  cells <- cell_subscript(x, i)
  if (is.null(cells)) apply_on_host("[", `[`, list(x, i, drop = drop)) else flattened(x)[cells]
}

extract_axes <- function(x, subscripts, drop) {
  shape <- picked_extents(x, subscripts)
  cells <- cpp_extract(x, subscripts, prod(shape))
  labels <- picked_labels(x, subscripts)
  if (isFALSE(as.logical(drop)) || all(shape != 1L)) {
    return(with_dim(cells, shape, labels))
  }
  part <- with_dropped_dim(cells, shape, labels)
  if (is.array(part)) part else if (length(part) == 1L) download(part) else as_result(part)
}

set_method("[", "deviceArrayN", function(x, i, j, ..., drop = TRUE) {
  count <- nargs() - 1L - !missing(drop)
  if (!cpp_is_array(x)) {
    return(if (count <= 1L) download(x)[i] else download(x)[i, j, ..., drop = isTRUE(drop)])
  }
  if (count <= 1L) {
    return(if (missing(i)) download(x) else extract_array_cells(x, i, drop))
  }
  subscripts <- axis_subscripts(x, count)
  extract_axes(x, subscripts, drop)
})

set_method("[<-", "deviceArrayN", function(x, i, j, ..., value) {
  count <- nargs() - 2L
  value <- cells_of(value)
  is_linear <- count <= 1L
  single <- if (is_linear && !missing(i)) cell_subscript(x, i)
  is_understood <- !is_linear || missing(i) || !is.null(single)
  if (!all(cpp_is_array(x), is_any_operand(value), is_understood)) {
    return(trip_with(list(x, value), "[<-", "no method", {
      x <- download(x)
      if (is_linear) x[i] <- to_base(value) else x[i, j, ...] <- to_base(value)
      x
    }))
  }
  cells <- flattened(x)
  if (is_linear) {
    cells <- assign_into(cells, list(single), value)
    return(if (length(cells) == length(x)) shaped_as(cells, x) else cells)
  }
  subscripts <- axis_subscripts(x, count)
  check_replacement(subscripts, prod(picked_extents(x, subscripts)), value, TRUE)
  shaped_as(write_cells(cells, subscripts, value), x)
})

set_method("[[", "deviceArrayN", function(x, i, j, ...) {
  if (!cpp_is_array(x)) {
    return(if (missing(j)) download(x)[[i]] else download(x)[[i, j, ...]])
  }
  if (missing(j)) {
    return(cpp_read(x, list(single_position(i, length(x), names(x)))))
  }
  check_rank(x, 2L + ...length())
  positions <- Map(single_position, list(i, j, ...), dim(x), dimnames(x) %or% list(NULL))
  cpp_read(x, for_axes(positions, dim(x)))
})

set_array_function("[[<-", function(x, ..., value) {
  subscripts <- list(...)
  is_cell <- vapply(subscripts, function(i) is_count(i) || is.character(i) && length(i) == 1L, NA)
  if (length(value) == 1L && is_any_operand(value) && all(is_cell)) {
    do.call(`[<-`, c(list(x), subscripts, list(value = value)))
  }
})

# Axes by number or by name, or NULL unless they are distinct ones of `x`.
axes_of <- function(x, axes) {
  if (is.character(axes)) axes <- match(axes, names(dimnames(x)))
  is_valid <- is.numeric(axes) && !is.object(axes) && length(axes) > 0L && !anyDuplicated(axes)
  if (cpp_is_array(x) && is_valid && all(axes %in% seq_along(dim(x)))) as.integer(axes)
}

permuted_cells <- function(x, shape, axes) {
  if (!is.unsorted(axes[shape[axes] != 1])) {
    return(flattened(x))
  }
  all <- vector("list", length(shape))
  cpp_extract(x, for_axes(all, shape[axes], strides_of(shape)[axes]), length(x))
}

set_array_function("aperm", function(a, perm = NULL, resize = TRUE, ...) {
  axes <- axes_of(a, perm %or% rev(seq_along(dim(a))))
  if (length(axes) == length(dim(a)) && isTRUE(resize) && ...length() == 0L) {
    with_dim(permuted_cells(a, dim(a), axes), dim(a)[axes], dimnames(a)[axes])
  }
})
