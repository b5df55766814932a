# Reductions and factorisations of distributed objects. See ?clusterMatrix.

#' @include cluster-class.R
NULL

#' @export
average.clusterArray <- function(x, trim, na.rm) {
  count <- if (na.rm) sum(!is.na(x)) else length(x)
  if (trim <= 0) without_overflow(function(x) sum(x * 1, na.rm = na.rm) / count, x)
}

# A base operand beside `x`, or a distributed one as it is.
distributed_like <- function(operand, x) {
  if (is_distributed(operand)) {
    return(as_column_matrix(operand))
  }
  on_parts("matrix_beside", list(aligned(operand, x), x))
}

matrix_beside <- function(data, part) back_on_device(as.matrix(data), list(part))

#' @export
covariance.clusterArray <- function(op, x, y, use, method) {
  if (method != "pearson") refuse_distributed("A rank correlation")
  operands <- c(list(x), if (!is.null(y)) list(y))
  sides <- lapply(operands, distributed_like, leading_operand(operands))
  result <- covary(op, sides[[1L]], sides[2L][[1L]], use, method)
  if (is.matrix(x) || is.matrix(y)) result else c(result)
}

stacked_factors <- function(...) do.call(rbind, from_parts("r_factor", ...))

stacked_system <- function(x, y) system_in(stacked_factors(x, aligned(y, x)), x)

#' @export
least_squares_solution.clusterArray <- function(a, b, tol) {
  a <- distributed_like(a, if (is_distributed(a)) a else b)
  tol <- tol %or% default_qr_tol(a)
  system <- stacked_system(a, b)
  solution <- classify_errors(base::qr.solve(system$x, system$y, tol), "numeric")
  labels <- list(column_names(a), column_names(b))
  dimnames(solution) <- if (any(lengths(labels))) labels
  if (is.matrix(b)) solution else solution[, 1L]
}

#' @export
singular_parts.clusterArray <- function(x, nu, nv) {
  if (nu != 0) abort("argument", "svd() on a cluster needs `nu = 0`. x %%*%% v gives the scores.")
  classify_errors(base::svd(stacked_factors(x), 0L, nv), "numeric")
}
