#' Shape and join device objects
#'
#' These follow base R, dimnames included, and work on the device. Only `diag(x)` gives a
#' [plain][results] vector.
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
transposed.deviceArray <- function(x) {
  labels <- labels_of(x)
  labels <- if (length(labels) == 1L) c(list(NULL), labels) else rev(labels)
  with_extras(with_labels(cpp_transpose(x), labels), x)
}

declare("t", function(x) transposed(x),
  takes = c("dense", "sparse", "cluster", "complex"),
  shortcut = quote(if (.Call(C_is_bare_object, x)) .Call(`_gpumat_cpp_transpose`, x))
)

declare("dim<-", takes = c(any_rank, "complex"), vectors = "device", function(x, value) {
  if (is.null(value) && is.null(dim(x))) {
    return(x)
  }
  shape <- if (!is.null(value)) unname(vapply(trunc(value), check_whole, 0, name = "dim"))
  if (!is.null(shape) && prod(shape) != length(x)) {
    abort("shape", "dims %s do not match the length, %.0f.", format_extents(shape), length(x))
  }
  with_extras(with_dim(x, shape), x)
})

#' @export
relabelled.deviceArray <- function(x, labels) with_labels(x, labels)

declare("dimnames<-", takes = c(any_kind, "complex"), vectors = "device", function(x, value) {
  if (!is.null(dim(x))) {
    return(relabelled(x, check_dimnames(value, dim(x))))
  }
  if (length(value) > 0L) abort("shape", "A vector cannot have dimnames. Use names().")
  x
})

declare("names<-", takes = c(any_kind, "complex"), vectors = "device", function(x, value) {
  if (is.null(dim(x))) {
    cells <- raw(if (is.null(value)) 0L else length(x))
    return(relabelled(x, list(names(classify_errors(`names<-`(cells, value), "shape")))))
  }
  if (is.null(value) && length(dim(x)) > 1L) x
})

declare("length<-", takes = c("dense", "complex"), vectors = "device", function(x, value) {
  reserve_on_host(check_whole(value, 0, max_length))
  positions <- seq_len(length(x))[seq_len(value)]
  names <- if (!is.null(names(x))) c(names(x), character(value))[seq_len(value)]
  with_labels(cpp_extract(x, list(positions), value), list(names))
})

#' @export
dropped.deviceArray <- function(x) {
  with_extras(with_dropped_dim(x, dim(x), dimnames(x)), x)
}

declare("drop", function(x) if (all(dim(x) != 1L)) x else dropped(x),
  takes = c(any_kind, "complex"), vectors = "device", recalls = Inf,
  shortcut = quote(if (is_bare_object(x) && any(cpp_dim(x) == 1L)) flattened(x))
)

diagonal_positions <- function(shape) 1 + (seq_len(min(shape)) - 1) * (shape[1L] + 1)

#' @export
diagonal_cells.deviceArray <- function(x) {
  positions <- diagonal_positions(cpp_dim(x))
  cpp_extract(x, list(positions), length(positions))
}

named_diagonal <- function(x, names) {
  labels <- lapply(dimnames(x), function(names) names[seq_len(min(dim(x)))])
  are_same <- names && length(labels) > 0L && identical(labels[[1L]], labels[[2L]])
  with_labels(diagonal_cells(x), if (are_same) list(labels[[1L]]))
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

declare("diag", takes = c("dense", "sparse", "complex"), recalls = 2, function(x, nrow, ncol,
                                                                               names) {
  has_shape <- !missing(nrow) || !missing(ncol)
  if (length(dim(x)) == 2L) {
    if (has_shape) abort("argument", "`nrow` and `ncol` cannot be given when `x` is a matrix.")
    return(named_diagonal(x, names))
  }
  if (length(x) == 1L && !has_shape) {
    return(back_on_device(base::diag(as.vector(x)), list(x)))
  }
  rows <- if (missing(nrow)) length(x) else check_whole(nrow)
  diagonal_matrix(x, c(rows, if (missing(ncol)) rows else check_whole(ncol)), names)
})

declare("diag<-", function(x, value) {
  positions <- diagonal_positions(dim(check_matrix(x)))
  if (!length(value) %in% c(1L, length(positions))) {
    text <- "The diagonal has %d cells, but `value` has %.0f."
    abort("shape", text, length(positions), length(value))
  }
  assign_into(x, list(positions), value)
}, takes = c("dense", "complex"), recalls = Inf, on_host = list(to_matrix = TRUE))

#' @importFrom utils head tail
NULL

# Base R's own methods do these by subscripts.
declare(c("head", "tail"), takes = c(any_kind, "complex"), function(op, x, ...) {
  utils::getS3method(op, if (is.null(dim(x))) "default" else "array")(x, ...)
})

declare(c("upper.tri", "lower.tri"), takes = c("dense", "complex"), function(op, x, diag) {
  cpp_compare_positions(paste0(if (op == "upper.tri") "<" else ">", if (diag) "="), x)
}, recalls = Inf)
