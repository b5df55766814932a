# RSpectra's solvers on our matrices, through its interface for functions. See ?packages.

product_with <- function(a) {
  force(a)
  function(x, args) as.vector(a %*% x)
}

# RSpectra's own tolerance is beyond a float.
with_tolerance <- function(opts, a) {
  if (typeof(a) == "float") opts$tol <- opts$tol %or% 1e-5
  opts
}

# For a shift, which needs a factorisation, and for nearly all the values of a small matrix.
rspectra_on_host <- function(name, a, ...) {
  solver <- function(a) getExportedValue("RSpectra", name)(if (isS4(a)) a else a + 0, ...)
  apply_on_host(name, solver, list(a))
}

# `center` and `scale` as vectors, since a function cannot give them.
with_column_statistics <- function(opts, a) {
  if (isTRUE(opts$center)) opts$center <- as.vector(column_means(a))
  if (isTRUE(opts$scale)) {
    center <- if (is.numeric(opts$center)) opts$center else 0
    squares <- if (is_sparse(a)) {
      column_sums(a^2) - 2 * center * column_sums(a) + nrow(a) * center^2
    } else {
      column_sums(by_line(a, "-", center, 2L)^2)
    }
    opts$scale <- sqrt(as.vector(squares))
  }
  opts
}

#' @rawNamespace S3method(RSpectra::svds, deviceArray)
svds.deviceArray <- function(A, k, nu = k, nv = k, opts = list(), ...) {
  if (k >= min(dim(A))) {
    return(rspectra_on_host("svds", A, k, nu, nv, opts))
  }
  opts <- with_tolerance(with_column_statistics(opts, A), A)
  transposed <- function(x, args) as.vector(crossprod(A, x))
  RSpectra::svds(product_with(A), k, nu, nv, opts, Atrans = transposed, dim = dim(A))
}

#' @rawNamespace S3method(RSpectra::eigs_sym, deviceArray)
eigs_sym.deviceArray <- function(A, k, which = "LM", sigma = NULL, opts = list(), lower = TRUE,
                                 ...) {
  is_usual <- is.null(sigma) && is_square(A) && k < nrow(A)
  if (!is_usual || is_sparse(A) && !is_symmetric_to_rounding(A)) {
    return(rspectra_on_host("eigs_sym", A, k, which, sigma, opts, lower))
  }
  if (!is_sparse(A)) A <- mirrored(if (lower) A else t(A))
  RSpectra::eigs_sym(product_with(A), k, which, opts = with_tolerance(opts, A), n = nrow(A))
}

#' @rawNamespace S3method(RSpectra::eigs, deviceArray)
eigs.deviceArray <- function(A, k, which = "LM", sigma = NULL, opts = list(), ...) {
  if (!is.null(sigma) || !is_square(A) || k >= nrow(A) - 1L) {
    return(rspectra_on_host("eigs", A, k, which, sigma, opts))
  }
  symmetric_order <- c(LM = "LM", SM = "SM", LR = "LA", SR = "SA")
  if (which %in% names(symmetric_order) && is_symmetric_to_rounding(A)) {
    return(eigs_sym.deviceArray(A, k, symmetric_order[[which]], opts = opts))
  }
  RSpectra::eigs(product_with(A), k, which, opts = with_tolerance(opts, A), n = nrow(A))
}

#' @rawNamespace S3method(RSpectra::svds, vclSparseMatrix)
svds.vclSparseMatrix <- svds.deviceArray

#' @rawNamespace S3method(RSpectra::eigs_sym, vclSparseMatrix)
eigs_sym.vclSparseMatrix <- eigs_sym.deviceArray

#' @rawNamespace S3method(RSpectra::eigs, vclSparseMatrix)
eigs.vclSparseMatrix <- eigs.deviceArray
