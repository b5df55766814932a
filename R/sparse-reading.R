# Reading a sparse matrix, and handing it to the Matrix package. See ?vclSparseMatrix.

#' @include sparse-class.R
NULL

set_method("dim", "vclSparseMatrix", function(x) x@Dim)
set_method("dimnames", "vclSparseMatrix", function(x) x@Dimnames)
set_method("length", "vclSparseMatrix", function(x) as_count(prod(x@Dim)))

#' @export
relabelled.vclSparseMatrix <- function(x, labels) with_dimnames(x, labels)

# The first rows and columns as a base matrix. Only those rows are downloaded.
sparse_corner <- function(x, shown) {
  bands <- stored_bands(x)
  heights <- band_heights(bands)
  before <- cumsum(heights) - heights
  for (band in bands[before == 0L | before < shown[1L]]) cpp_check_sparse(band)
  zero <- vector(base::typeof(cpp_read_corner(x@values, 0)), 1L)
  advising_sparse_copy(reserve_on_host(prod(shown), zero))
  labels <- Map(utils::head, x@Dimnames, shown)
  result <- array(zero, shown, if (any(lengths(labels))) labels)
  for (k in which(before < shown[1L])) {
    starts <- cpp_read_corner(bands[[k]]@starts, min(heights[k], shown[1L] - before[k]) + 1)
    entries <- starts[length(starts)]
    rows <- before[k] + rep(seq_along(starts[-1L]), diff(starts))
    cells <- cbind(rows, cpp_read_corner(bands[[k]]@columns, entries) + 1L)
    inside <- cells[, 2L] <= shown[2L]
    result[cells[inside, , drop = FALSE]] <- cpp_read_corner(bands[[k]]@values, entries)[inside]
  }
  result
}

setAs("vclSparseMatrix", "matrix", function(from) as.matrix(from))

host_sparse <- function(x) {
  if (!requireNamespace("Matrix", quietly = TRUE)) {
    abort("fallback", "This needs the Matrix package, which is not installed.")
  }
  if (count_entries(x) >= .Machine$integer.max) {
    text <- "This needs one of Matrix's classes, which cannot hold %.0f entries. Take a subset."
    abort("shape", text, count_entries(x))
  }
  for (band in stored_bands(x)) cpp_check_sparse(band)
  whole <- function(name) unlist(lapply(lapply(stored_bands(x), slot, name), as.vector))
  values <- whole("values")
  name <- if (is.logical(values)) "lgCMatrix" else "dgCMatrix"
  class <- getClass(name, where = asNamespace("Matrix"))
  Matrix::t(new(class,
    p = c(0L, cumsum(row_sizes(x))), i = whole("columns"), x = values, Dim = rev(x@Dim),
    Dimnames = rev(x@Dimnames)
  ))
}

#' @export
to_base.vclSparseMatrix <- function(x) host_sparse(x)

setAs("ANY", "vclSparseMatrix", function(from) vclSparseMatrix(from))

# `f` of host copies, with a matrix result back on the device. `f` may be the name of a function
# of the Matrix package.
by_matrix_package <- function(op, operands, reason = "too large", ..., f = op) {
  force(f)
  ours <- lapply(operands, values_of)
  arguments <- list(...)
  result <- apply_on_host(op, operands = operands, reason = reason, f = function(...) {
    if (is.character(f)) f <- get(f, asNamespace("Matrix"))
    classify_errors(do.call(f, c(list(...), arguments), TRUE), by_text = c(numeric = "singular"))
  })
  if (is_host_sparse(result)) {
    type <- if (is(result, "dMatrix")) floating_type_of(ours)
    return(vclSparseMatrix(result, type, cpp_context(Find(is_device, ours))))
  }
  if (is(result, "Matrix") || is.matrix(result)) back_on_device(as.matrix(result), ours) else result
}

#' @rdname print.deviceArray
#' @export
print.vclSparseMatrix <- function(x, digits = NULL, ..., n = NULL, width = NULL) {
  place <- tryCatch(cpp_device_name(x@values), gpumat_error = identity)
  if (!is.character(place)) {
    writeLines(paste("<vclSparseMatrix>", conditionMessage(place)))
    return(invisible(x))
  }
  entries <- count_entries(x)
  noun <- if (entries == 1) "entry" else "entries"
  if (is_banded(x)) noun <- sprintf("%s in %d bands", noun, length(x@bands))
  shown <- extents_to_show(x@Dim, n, width)
  writeLines(sprintf(
    "<vclSparseMatrix> %s %s with %.0f %s on %s", format_extents(x@Dim), typeof(x), entries,
    noun, place
  ))
  corner <- sparse_corner(x, shown)
  text <- replace(format(corner, digits = digits, ...), which(corner == 0), ".")
  print(text, quote = FALSE, right = TRUE)
  print_hidden(x@Dim - shown)
  invisible(x)
}

set_method("show", "vclSparseMatrix", function(object) print.vclSparseMatrix(object))
