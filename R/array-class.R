#' Arrays of any rank
#'
#' `vclArray()` and `gpuArray()` work like [array()]. With two dimensions they give a
#' [matrix][vclMatrix]. These work on the device, as they do for matrices:
#' * [element-wise][elementwise] work, and the [reductions] and [sorting] of all the cells;
#' * `[` and `[<-`, `head()`, `tail()`, `aperm()`, `drop()`, `dim<-` and `dimnames<-`;
#' * `sweep()` with an operator, and `rowSums()` and its relatives with `dims`;
#' * `apply()` of a reduction, of `cumsum` or of a function of [sorting], over any margins;
#' * [fft()][fourier], and [many small matrix problems at once][batches].
#'
#' Other functions work on a host copy. Names on `dim` itself, as in `c(time = 4)`, are dropped: use
#' those of `dimnames`.
#'
#' @param data As in [vclMatrix()], or an array.
#' @param dim,dimnames As in [array()]. By default, those of `data`.
#' @param type,ctx_id As in [vclMatrix()].
#' @return An object of the subclass for its type, such as `dvclArray`.
#' @examplesIf nrow(listContexts()) > 0
#' x <- vclArray(Titanic, type = "float")
#' x[, , "Adult", "Yes"] / apply(x[, , "Adult", ], 1:2, sum)
#' @include core-table.R
#' @export
vclArray <- function(data = NA, dim = NULL, dimnames = NULL, type = NULL, ctx_id = NULL) {
  new_array(if (missing(data)) 0 else data, dim, dimnames, type, "vcl", ctx_id)
}

#' @rdname vclArray
#' @export
gpuArray <- function(data = NA, dim = NULL, dimnames = NULL, type = NULL, ctx_id = NULL) {
  new_array(if (missing(data)) 0 else data, dim, dimnames, type, "gpu", ctx_id)
}

new_array <- function(data, shape, labels, type, family, ctx_id) {
  if (is.null(shape)) {
    shape <- extents(data)
    labels <- labels %or% dimnames(data) %or% if (!is.null(names(data))) list(names(data))
  }
  if (!is.numeric(shape) || length(shape) == 0L) {
    abort("argument", "`dim` must be one or more whole numbers, not %s.", describe(shape))
  }
  shape <- vapply(shape, check_whole, 0, name = "dim", USE.NAMES = FALSE)
  labels <- check_dimnames(labels, shape)
  data <- constructors_data(if (is.raw(data)) c(data) else data, ctx_id)
  size <- check_whole(prod(shape), 0, max_length, "prod(dim)")
  cells <- make_vector(data, size, resolve_type(type, data), family, context_for(data, ctx_id))
  with_dim(cells, shape, labels)
}

# An array of any kind as a vector, and anything else as it is.
cells_of <- function(x) {
  if (is_dense(x)) {
    return(if (is_device_array(x)) flattened(x) else x)
  }
  if (is.array(x) && !is.object(x)) c(x) else x
}

# The cells of `x` with those dimensions, or with none.
with_dim <- function(x, shape, labels = NULL) {
  labels <- any_labels(labels)
  if (!is_dense(x)) {
    return(if (is.null(shape)) x else array(x, shape, labels))
  }
  if (is.null(shape) || length(shape) == 2L) {
    return(with_labels(cpp_reshape(x, shape %or% length(x)), labels))
  }
  cpp_as_array(x, as.integer(shape), labels)
}

shaped_as <- function(x, model) with_extras(with_dim(x, dim(model), cpp_labels(model)), model)

# The cells of `x` with those dimensions as drop() leaves them.
with_dropped_dim <- function(x, shape, labels) {
  kept <- shape != 1L
  if (sum(kept) >= 2L) {
    return(with_dim(x, shape[kept], if (any(lengths(labels[kept]))) labels[kept]))
  }
  with_labels(flattened(x), list(names_left(labels, shape)))
}

# The names that drop() gives a vector. A single cell has them only if just one axis does.
names_left <- function(labels, shape) {
  labels <- labels[shape != 1L | all(shape == 1L)]
  named <- labels[lengths(labels) > 0L]
  if (length(named) == 1L) named[[1L]]
}
