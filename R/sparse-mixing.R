# The Matrix package's classes beside ours. See ?packages.

#' @include sparse-class.R
NULL

# An operand beside one of ours. Matrix's sparse and diagonal matrices come to its device.
beside <- function(x, other, name) {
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

mixed <- function(name, x, y) get(name)(beside(x, y, "x"), beside(y, x, "y"))

local({
  operator <- function(e1, e2) mixed(.Generic, e1, e2)
  across <- function(x, y = NULL, ...) mixed(.Generic, x, y)
  methods <- list(
    Arith = operator, Compare = operator, Logic = operator, crossprod = across, tcrossprod = across,
    "%*%" = function(x, y) mixed(.Generic, x, y)
  )
  # Dispatch adds up the distances to a method's classes. Ours must be nearer than Matrix's own
  # methods for one of its classes and anything.
  for (ours in c("gpuMatrix", "vclMatrix", "gpuVector", "vclVector", "vclSparseMatrix")) {
    for (theirs in c("denseMatrix", "sparseMatrix")) {
      for (name in names(methods)) {
        method <- `environment<-`(methods[[name]], topenv())
        set_method(name, c(ours, theirs), method)
        set_method(name, c(theirs, ours), method)
      }
      set_method("solve", c(ours, theirs), function(a, b, ...) solve(a, as.matrix(b), ...))
    }
    for (theirs in c("denseMatrix", "sparseMatrix", "MatrixFactorization")) {
      set_method("solve", c(theirs, ours), function(a, b, ...) solve_beside(a, b, ...))
    }
  }
})

# Matrix solves its sparse systems directly, where ours would iterate.
solve_beside <- function(a, b, ...) {
  b <- as_operand(b, "b")
  if (is(a, "denseMatrix") && !is(a, "MatrixFactorization")) {
    return(solve(as.matrix(a), b, ...))
  }
  solution <- by_matrix("solve", list(a, as_column_matrix(b)), "sparse", ...)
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
