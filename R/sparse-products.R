# Products with a sparse operand, and the subsets that are made by them. See ?vclSparseMatrix.

#' @include sparse-class.R
NULL

#' @export
product.vclSparseMatrix <- function(op, x, y) {
  cpp_sparse_product(op, x, y, TRUE) %or% labelled_sparse_product(op, x, y)
}

labelled_sparse_product <- function(op, x, y) {
  left <- uploaded_beside(x, y, "x")
  right <- uploaded_beside(y, x, "y")
  result <- cpp_sparse_product(op, left, right, FALSE) %or% by_matrix_package(op, list(left, right))
  labels <- product_labels(result, op, left, right)
  if (is_sparse(result)) with_dimnames(result, labels) else with_labels(result, labels)
}

#' @export
transposed.vclSparseMatrix <- function(x) {
  with_dimnames(cpp_sparse_transpose(x) %or% by_matrix_package("t", list(x)), rev(x@Dimnames))
}

# The rows (margin 1) or columns of the identity that pick `positions` out of `x`.
selector <- function(x, positions, margin) {
  extent <- x@Dim[margin]
  count <- length(positions)
  rows <- if (margin == 1L) {
    list(starts = 0:count, columns = positions - 1L, Dim = c(count, extent))
  } else {
    starts <- c(0L, cumsum(tabulate(positions, extent)))
    list(starts = starts, columns = order(positions) - 1L, Dim = c(extent, count))
  }
  rows$values <- rep(TRUE, count)
  place_rows(rows, if (is_floating(x)) "logical" else "float", cpp_context(x@values))
}

pick_lines <- function(x, i, margin) {
  positions <- line_positions(x, i, margin)
  if (anyNA(positions)) abort("subscript", "A sparse matrix cannot take NA as a subscript.")
  picker <- selector(x, positions, margin)
  picked <- if (margin == 1L) picker %*% x else x %*% picker
  labels <- x@Dimnames
  if (!is.null(labels[[margin]])) {
    labels[margin] <- list(if (length(positions) > 0L) labels[[margin]][positions])
  }
  with_dimnames(cpp_with_values(picked, cast(picked@values, typeof(x))), labels)
}

#' @export
gathered_cells.vclSparseMatrix <- function(x, i, j, ..., drop, count) {
  check_rank(x, count)
  if (count <= 1L) {
    return(if (missing(i)) as.matrix(x) else sparse_fallback("[", list(x, i)))
  }
  if (!missing(i)) x <- pick_lines(x, i, 1L)
  if (!missing(j)) x <- pick_lines(x, j, 2L)
  if (isFALSE(as.logical(drop)) || all(x@Dim != 1L)) x else base::drop(as.matrix(x))
}

sparse_fallback <- function(op, operands, f = op) {
  by_matrix_package(op, operands, "no method", f = f)
}

#' @export
scattered_cells.vclSparseMatrix <- function(x, i, j, ..., value, count) {
  check_rank(x, count)
  subscripts <- list(if (missing(i)) TRUE else i, if (missing(j)) TRUE else j)
  sparse_fallback("[<-", c(list(x), subscripts[seq_len(count)], list(value = value)))
}

#' @export
joined.vclSparseMatrix <- function(op, parts, names) {
  sparse_fallback(op, setNames(parts, names), function(...) get(op)(..., deparse.level = 0))
}

#' @export
dropped.vclSparseMatrix <- function(x) dropped(dense_of(x))
