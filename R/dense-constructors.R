#' Make a device matrix or vector
#'
#' `vclMatrix()` and `gpuMatrix()` work like [matrix()], except that data which has dimensions keeps
#' them, and attributes such as [scale()]'s. See [deviceArray-class] for how the two families
#' differ. Given a device object, each function converts it to its own family, and to
#' `type` and `ctx_id` if they are given.
#'
#' @param data,object A numeric, logical or complex vector, matrix, data frame, table or time
#'   series, or a device object. Also bytes, or [another package's matrix in a file][gpuFileMatrix].
#'   Without it, the result is zeros.
#' @param nrow,ncol,byrow,dimnames As in [matrix()]. `NA` means not given.
#' @param length The length to recycle `data` to.
#' @param col,row The one column or row of a matrix to take.
#' @param type `"double"`, `"float"`, `"integer"`, `"logical"`, or `"dcomplex"` or `"fcomplex"` for
#'   [complex numbers][complex-numbers]. `NULL` keeps the data's type,
#'   except that base R's doubles follow `getOption("gpuR.default.type")` if that is set. A device
#'   without double precision takes float, with one warning. `NA` survives in every type.
#' @param ctx_id A context, as numbered by [listContexts()]. `NULL` is the current one, or that of
#'   `data` if it is on a device.
#' @param shared Whether the vector is a [view][block] that writes through to `object`, which must
#'   then be a `vclMatrix` or `vclVector`.
#' @param ... Passed on to the constructor.
#' @return An object of the subclass for its type, such as `dvclMatrix`.
#' @seealso [reading] to get values back, [products], and [vclArray()] for other ranks.
#' @examplesIf nrow(listContexts()) > 0
#' vclMatrix(1:6, nrow = 2, byrow = TRUE)
#' x <- gpuMatrix(mtcars, type = "float")
#' x
#' class(vclMatrix(x))
#' vclVector(c(a = 1, b = NA))
#' @name vclMatrix
#' @include dense-classes.R
NULL

# The longest vector that R allows.
max_length <- 2^52

# `data` has one value, or one for each cell.
construct <- function(data, extents, labels, type, family, context) {
  if (is.complex(data) && !endsWith(type, "complex")) {
    if (any(Im(data) != 0, na.rm = TRUE)) warn("imaginary parts discarded in coercion")
    data <- Re(data)
  }
  # Base R narrows to integer, so that its warning of values out of range is given.
  if (type == "integer" && is.double(data) && !is_device(data)) data <- as.integer(data)
  with_labels(cpp_construct(data, extents, type, family, context), labels)
}

constructors_data <- function(data, ctx_id, flattens = TRUE) {
  if (is_stored(data)) {
    stored_matrix(data, ctx_id)
  } else if (flattens && is_device_array(data)) {
    flattened(data)
  } else {
    # The device starts while the columns are joined.
    if (is.data.frame(data)) open_context(ctx_id)
    any_operand(data, "data")
  }
}

context_for <- function(data, ctx_id) {
  open_context(ctx_id %or% if (is_device(data)) cpp_context(data))
}

is_given <- function(extent) !is.null(extent) && !identical(is.na(extent), TRUE)

matrix_extents <- function(data, nrow, ncol) {
  nrow <- if (is_given(nrow)) check_whole(nrow)
  ncol <- if (is_given(ncol)) check_whole(ncol)
  if (is.null(nrow) && is.null(ncol)) {
    if (length(dim(data)) > 2L) {
      abort("shape", "`data` has %d dimensions. Give `nrow` or `ncol`.", length(dim(data)))
    }
    return(c(extents(data), 1L)[1:2])
  }
  other <- if (length(data) == 0L) 0 else ceiling(length(data) / max(1, nrow, ncol))
  c(nrow %or% other, ncol %or% other)
}

own_dimnames <- function(data) {
  if (length(dim(data)) == 2L) {
    dimnames(data)
  } else if (!is.null(names(data))) {
    list(names(data), NULL)
  }
}

# Base R checks and coerces each side's names on a stand-in that has no cells.
check_dimnames <- function(dimnames, extents) {
  if (length(dimnames) == 0L) {
    return(NULL)
  }
  if (!is.list(dimnames) || length(dimnames) > length(extents)) {
    abort("shape", "`dimnames` must be a list of %d, not %s.", length(extents), describe(dimnames))
  }
  stand_in <- classify_errors(array(logical(), c(extents, 0L), dimnames), "shape")
  dimnames(stand_in)[seq_along(extents)]
}

# The cells in R's order, or the one value that they all have.
matrix_cells <- function(data, extents, byrow) {
  cells <- prod(extents)
  if (cells > 0 && (length(data) == 1L || (length(data) == cells && !byrow))) {
    return(data)
  }
  reserve_on_host(cells, data)
  classify_errors(matrix(data[], extents[1L], extents[2L], byrow), "shape")
}

matrix_constructor <- function(family) {
  force(family)
  function(data = NA, nrow = NA, ncol = NA, type = NULL, byrow = FALSE, dimnames = NULL,
           ctx_id = NULL) {
    has_shape <- is_given(nrow) || is_given(ncol)
    data <- if (missing(data)) 0 else constructors_data(data, ctx_id, has_shape)
    context <- context_for(data, ctx_id)
    byrow <- check_flag(byrow)
    type <- resolve_type(type, data)
    extents <- matrix_extents(data, nrow, ncol)
    keeps_shape <- !has_shape && !byrow
    labels <- if (keeps_shape && missing(dimnames)) {
      own_dimnames(data)
    } else {
      check_dimnames(dimnames, extents)
    }
    result <- construct(matrix_cells(data, extents, byrow), extents, labels, type, family, context)
    if (keeps_shape && is_any_operand(data)) with_extras(result, data) else result
  }
}

vector_constructor <- function(family) {
  force(family)
  function(data, length, type = NULL, ctx_id = NULL, col = NULL, row = NULL) {
    if (!is.null(col %or% row)) data <- one_line(any_operand(data, "data"), row, col)
    size <- if (!missing(length)) check_whole(length, 0, max_length)
    data <- if (missing(data)) double(min(1, size %or% 0)) else constructors_data(data, ctx_id)
    make_vector(data, size, resolve_type(type, data), family, context_for(data, ctx_id))
  }
}

one_line <- function(data, row, col) {
  check_matrix(data, "data")
  if (!is.null(row) && !is.null(col)) abort("argument", "Give `row` or `col`, but not both.")
  if (is.null(col)) data <- t(data)
  position <- check_whole(col %or% row, 1, ncol(data), if (is.null(col)) "row" else "col")
  data[, position, drop = FALSE]
}

make_vector <- function(data, size, type, family, context) {
  size <- size %or% length(data)
  labels <- if (size == length(data)) list(names(data))
  if (!length(data) %in% c(1, size)) {
    reserve_on_host(size, data)
    data <- rep_len(data[], size)
  }
  construct(data, size, labels, type, family, context)
}

#' @rdname vclMatrix
#' @export
vclMatrix <- matrix_constructor("vcl")

#' @rdname vclMatrix
#' @export
gpuMatrix <- matrix_constructor("gpu")

#' @rdname vclMatrix
#' @export
vclVector <- vector_constructor("vcl")

#' @rdname vclMatrix
#' @export
gpuVector <- vector_constructor("gpu")

#' @rdname vclMatrix
#' @export
as.vclMatrix <- function(object, type = NULL, ...) vclMatrix(object, type = type, ...)

#' @rdname vclMatrix
#' @export
as.gpuMatrix <- function(object, type = NULL, ...) gpuMatrix(object, type = type, ...)

#' @rdname vclMatrix
#' @export
as.vclVector <- function(object, type = NULL, ..., shared = FALSE) {
  if (!check_flag(shared)) {
    return(vclVector(object, type = type, ...))
  }
  refuse_dots(...)
  shared_vector(object, type)
}

#' @rdname vclMatrix
#' @export
as.gpuVector <- function(object, type = NULL, ...) gpuVector(object, type = type, ...)

local({
  for (root in c("vclMatrix", "gpuMatrix", "vclVector", "gpuVector")) {
    # From a class that ours extend, R would try to fill in the rest.
    for (from in c("ANY", "matrix", "array", "numeric", "integer", "logical", "complex")) {
      setAs(from, root, function(from, to) get(to, topenv())(from), where = topenv())
    }
  }
})
setAs("deviceArray", "matrix", function(from) as.matrix(from))
