#' Shape and join device objects
#'
#' These follow base R, dimnames included, and keep their result on the device:
#' * `cbind()`, `rbind()`, `c()` and `rep()`. For `c()`, the first argument must be on a device;
#' * `dim<-`, `dimnames<-`, `names<-`, `drop()` and `t()`, which move no data;
#' * `diag()`, `diag<-`, `upper.tri()` and `lower.tri()`;
#' * `head()`, `tail()` and `subset()`, which [index][indexing].
#'
#' `isSymmetric()` and `all.equal()` download their arguments only if those differ.
#'
#' @usage NULL
#' @examplesIf nrow(listContexts()) > 0
#' x <- cbind(intercept = 1, vclMatrix(cars))
#' g <- crossprod(x)
#' diag(g) <- diag(g) + 0.5
#' isSymmetric(g)
#' g[lower.tri(g)] <- 0
#' g
#' @name shape
#' @aliases drop diag diag<- upper.tri lower.tri all.equal
#' @include dense-classes.R
NULL

#' @export
as_column_matrix.deviceArray <- function(x) {
  with_labels(cpp_reshape(x, c(length(x), 1L)), list(names(x), NULL))
}

#' @export
t.deviceArray <- function(x) {
  if (.Call(`_gpumat_cpp_is_bare`, x)) {
    return(.Call(`_gpumat_cpp_transpose`, x))
  }
  if (cpp_is_misfit(x)) {
    return(with_our_class_too(t(download(x))))
  }
  labels <- labels_of(x)
  labels <- if (length(labels) == 1L) c(list(NULL), labels) else rev(labels)
  with_extras(with_labels(cpp_transpose(x), labels), x)
}

set_device_method("dim<-", function(x, value) {
  if (is.null(value) && !is.matrix(x)) {
    return(x)
  }
  if (!is.null(value) && length(value) != 2L && !keeps_results()) {
    return(apply_on_host("dim<-", `dim<-`, list(x, value)))
  }
  with_new_dim(x, value)
})

with_new_dim <- function(x, value) {
  shape <- if (!is.null(value)) unname(vapply(trunc(value), check_whole, 0, name = "dim"))
  if (!is.null(shape) && prod(shape) != length(x)) {
    abort("shape", "dims %s do not match the length, %.0f.", format_extents(shape), length(x))
  }
  with_extras(with_dim(x, shape), x)
}

set_device_method("dimnames<-", function(x, value) {
  if (is.matrix(x)) {
    return(with_labels(x, check_dimnames(value, dim(x))))
  }
  if (length(value) > 0L) abort("shape", "A vector cannot have dimnames. Use names().")
  x
})

set_device_method("names<-", function(x, value) {
  if (!is.matrix(x)) {
    cells <- raw(if (is.null(value)) 0L else length(x))
    stand_in <- classify_errors(`names<-`(cells, value), "shape")
    return(with_labels(x, list(names(stand_in))))
  }
  if (is.null(value)) x else apply_on_host("names<-", `names<-`, list(x, value))
})

set_device_method("length<-", function(x, value) {
  reserve_on_host(check_whole(value, 0, max_length))
  positions <- seq_len(length(x))[seq_len(value)]
  names <- if (!is.null(names(x))) c(names(x), character(value))[seq_len(value)]
  with_labels(cpp_extract(x, list(positions), value), list(names))
})

set_device_method("drop", function(x) {
  if (all(cpp_dim(x) != 1L)) {
    return(x)
  }
  if (cpp_is_bare(x)) {
    return(cpp_reshape(x, cpp_length(x)))
  }
  named <- Filter(Negate(is.null), labels_of(x)[length(x) == 1L | dim(x) != 1L])
  with_extras(with_labels(cpp_reshape(x, length(x)), if (length(named) == 1L) unname(named)), x)
})

diagonal_positions <- function(shape) seq(1, by = shape[1L] + 1, length.out = min(shape))

diagonal_of <- function(x, names) {
  count <- min(dim(x))
  labels <- lapply(labels_of(x), `[`, seq_len(count))
  same <- names && length(labels) > 0L && identical(labels[[1L]], labels[[2L]])
  cells <- cpp_extract(x, list(diagonal_positions(dim(x))), count)
  with_labels(cells, if (same) list(labels[[1L]]))
}

# Zeros of the type, family and device of `like`, with `values` on the diagonal.
diagonal_like <- function(like, shape, values) {
  zeros <- construct(0L, shape, NULL, typeof(like), family_of(like), cpp_context(like))
  write_cells(zeros, list(diagonal_positions(shape)), values)
}

identity_like <- function(x, rows, cols = rows) diagonal_like(x, c(rows, cols), 1L)

diagonal_matrix <- function(x, shape, names) {
  if (length(x) == 0L && min(shape) > 0) abort("shape", "`x` must have positive length.")
  result <- diagonal_like(x, shape, x)
  # Whether a vector's names are kept depends on the version of R.
  keeps_names <- all(shape == length(x)) && has_labels(base::diag(c(a = 1, b = 2), names = names))
  with_labels(result, if (keeps_names) list(names(x), names(x)))
}

refuse_shape_of_diagonal <- function() {
  abort("argument", "`nrow` and `ncol` cannot be given when `x` is a matrix.")
}

set_device_method("diag", function(x = 1, nrow, ncol, names = TRUE) {
  has_shape <- !missing(nrow) || !missing(ncol)
  if (is.matrix(x)) {
    if (has_shape) refuse_shape_of_diagonal()
    return(diagonal_of(x, names))
  }
  if (length(x) == 1L && !has_shape) {
    return(back_on_device(base::diag(as.vector(x)), list(x)))
  }
  rows <- if (missing(nrow)) length(x) else check_whole(nrow)
  diagonal_matrix(x, c(rows, if (missing(ncol)) rows else check_whole(ncol)), names)
})

set_device_method("diag<-", function(x, value) {
  positions <- diagonal_positions(dim(check_matrix(x)))
  if (!length(value) %in% c(1L, length(positions))) {
    text <- "The diagonal has %d cells, but `value` has %.0f."
    abort("shape", text, length(positions), length(value))
  }
  assign_into(x, list(positions), value)
})

set_device_method("upper.tri", function(x, diag = FALSE) {
  cpp_compare_positions(if (diag) "<=" else "<", x)
})

set_device_method("lower.tri", function(x, diag = FALSE) {
  cpp_compare_positions(if (diag) ">=" else ">", x)
})

#' @importFrom utils head tail
#' @export
head.deviceMatrix <- function(x, ...) {
  with_our_class_too(if (is.array(x)) utils::head.matrix(x, ...) else head(download(x), ...))
}

#' @export
tail.deviceMatrix <- function(x, ...) {
  with_our_class_too(if (is.array(x)) utils::tail.matrix(x, ...) else tail(download(x), ...))
}

#' @export
head.deviceArrayN <- head.deviceMatrix

#' @export
tail.deviceArrayN <- tail.deviceMatrix

#' @export
subset.deviceMatrix <- function(x, subset = TRUE, select, drop = FALSE, ...) {
  columns <- stats::setNames(as.list(seq_len(ncol(x))), colnames(x))
  picked <- if (missing(select)) TRUE else eval(substitute(select), columns, parent.frame())
  x[subset & !is.na(subset), picked, drop = drop]
}
