# The Matrix package's classes beside ours. See ?packages.

#' @include sparse-class.R
NULL

# An operand beside one of ours. Matrix's sparse and diagonal matrices come to its device.
uploaded_beside <- function(x, other, name) {
  if (is_sparse(x)) {
    return(x)
  }
  if (!is_host_sparse(x)) {
    return(as_operand(x, name))
  }
  like <- values_of(other)
  type <- if (is(x, "dMatrix")) floating_type_of(list(like))
  vclSparseMatrix(x, type, cpp_context(like))
}

# The function named `op` of a dense object and another package's matrix. NULL for other operands.
with_matrix_class <- function(op, x, y) {
  is_foreign <- function(x) isS4(x) && !is_ours(x) && (is(x, "Matrix") || is_stored(x))
  if (is_foreign(x) || is_foreign(y)) {
    get(op)(uploaded_beside(x, y, "x"), uploaded_beside(y, x, "y"))
  }
}

# Matrix solves its sparse systems directly, where ours would iterate.
solved_by_matrix_package <- function(a, b, ...) {
  b <- as_operand(b, "b")
  if (is(a, "denseMatrix") && !is(a, "MatrixFactorization")) {
    return(solve(as.matrix(a), b, ...))
  }
  solution <- by_matrix_package("solve", list(a, as_column_matrix(b)), "sparse", ...)
  shaped_like(as_operand(solution, "b"), b, rownames(solution))
}

# A host copy in one of Matrix's classes. It no longer converts to all of them itself.
as_matrix_class <- function(from, to) {
  copy <- if (is_sparse(from)) host_sparse(from) else Matrix::Matrix(as.matrix(from))
  if (!grepl("^[dln]g.Matrix$", to)) {
    return(as(copy, to))
  }
  storage <- c(C = "CsparseMatrix", R = "RsparseMatrix", T = "TsparseMatrix", e = "unpackedMatrix")
  steps <- c(paste0(substr(to, 1L, 1L), "Matrix"), "generalMatrix", storage[[substr(to, 3L, 3L)]])
  Reduce(as, steps, copy)
}

# R says that it does not know these classes.
suppressMessages(local({
  virtual <- c("", "sparse", "dense", "Csparse", "Rsparse", "Tsparse")
  general <- outer(c("dg", "lg", "ng"), c("C", "R", "T", "e"), paste0)
  for (to in paste0(c(virtual, general), "Matrix")) {
    for (from in c("deviceArray", "vclSparseMatrix")) {
      setAs(from, to, as_matrix_class, where = topenv())
    }
  }
}))
