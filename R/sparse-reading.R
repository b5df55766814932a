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
  cpp_check_sparse(x)
  starts <- cpp_read_corner(x@starts, shown[1L] + 1)
  entries <- starts[length(starts)]
  cells <- cbind(rep(seq_len(shown[1L]), diff(starts)), cpp_read_corner(x@columns, entries) + 1L)
  values <- cpp_read_corner(x@values, entries)
  inside <- cells[, 2L] <= shown[2L]
  reserve_on_host(prod(shown), values)
  labels <- Map(utils::head, x@Dimnames, shown)
  result <- array(vector(typeof(values), 1L), shown, if (any(lengths(labels))) labels)
  result[cells[inside, , drop = FALSE]] <- values[inside]
  result
}

setAs("vclSparseMatrix", "matrix", function(from) as.matrix(from))

host_sparse <- function(x) {
  if (!requireNamespace("Matrix", quietly = TRUE)) {
    abort("fallback", "This needs the Matrix package, which is not installed.")
  }
  cpp_check_sparse(x)
  values <- as.vector(x@values)
  name <- if (is.logical(values)) "lgCMatrix" else "dgCMatrix"
  class <- getClass(name, where = asNamespace("Matrix"))
  Matrix::t(new(class,
    p = as.vector(x@starts), i = as.vector(x@columns), x = values, Dim = rev(x@Dim),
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
  entries <- length(x@values)
  shown <- extents_to_show(x@Dim, n, width)
  writeLines(sprintf(
    "<vclSparseMatrix> %s %s with %.0f %s on %s", format_extents(x@Dim), typeof(x), entries,
    ngettext(entries, "entry", "entries"), place
  ))
  corner <- sparse_corner(x, shown)
  text <- replace(format(corner, digits = digits, ...), which(corner == 0), ".")
  print(text, quote = FALSE, right = TRUE)
  print_hidden(x@Dim - shown)
  invisible(x)
}

set_method("show", "vclSparseMatrix", function(object) print.vclSparseMatrix(object))
