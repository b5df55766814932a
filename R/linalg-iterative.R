#' Solve a linear system by iteration
#'
#' `gpuSolve()` runs ViennaCL's Krylov solvers on the device, after bringing rows of very different
#' sizes to one. It then computes the true residual, and goes on from there if that is still too
#' large. It warns if it does not converge.
#'
#' `solve()` of a [sparse matrix][vclSparseMatrix] tries `"cg"` if that is symmetric with a positive
#' diagonal, and then `"bicgstab"` and `"gmres"`. If none converges, it gives a
#' `gpumat_numeric_error`. It takes `tol` and `maxit` too. A singular matrix can solve some
#' right-hand sides, so unless the diagonal dominates, `solve()` also solves a random one. If that
#' fails, the Matrix package decides on the host. `gpuSolve()` does not spend that time.
#'
#' @param a A square matrix, sparse or dense, on a device or not. `"cg"` needs it symmetric and
#'   positive definite.
#' @param b A vector, or a matrix whose columns are solved for in turn.
#' @param method Conjugate gradients, BiCGStab, or GMRES restarted every 30 steps.
#' @param preconditioner
#'   * `"jacobi"`: the diagonal, with 1 in place of a zero;
#'   * `"ilu0"`, `"ichol0"`: the incomplete LU or Cholesky factors of a sparse `a`. They are applied
#'     on the host, so on a GPU they pay only where they save most of the iterations;
#'   * `"none"`.
#' @param tol The largest acceptable `residual` and `backward_error`. `NULL` means `1e-10`, or
#'   `1e-5` for floats.
#' @param maxit The most iterations for each right-hand side. `NULL` means twice the number of
#'   unknowns, and at least 1000.
#' @return A list of `x`, the solution on the device, and for each right-hand side
#' * `iterations`;
#' * `residual`: the length of `b - a %*% x` over the length of `b`;
#' * `converged`: whether that and the next are at most `tol`. If not, `x` is the best found;
#' * `backward_error`: the least relative change of each entry of `a` and `b` that makes `x` exact.
#'   Parts of `x` count as at least `1e-4` of its largest, or a tenth for floats.
#'
#' The solvers' vectors count against the [budget][gpuMemory], and `gpuSolve()` gives a
#' `gpumat_memory_error` if they do not fit. `solve()` then uses the Matrix package on the host.
#' ViennaCL allows about 2^29 unknowns in double, and 2^30 in float.
#' @seealso [gpuEigs()]
#' @examplesIf nrow(listContexts()) > 0
#' a <- vclSparseMatrix(toeplitz(c(4, -1, double(98))), type = "float")
#' fit <- gpuSolve(a, rep(1, 100))
#' fit[c("iterations", "residual", "converged")]
#' head(solve(a, rep(1, 100)))
#' @export
gpuSolve <- function(a, b, method = c("cg", "bicgstab", "gmres"),
                     preconditioner = c("jacobi", "none", "ilu0", "ichol0"), tol = NULL,
                     maxit = NULL) {
  method <- classify_errors(match.arg(method))
  preconditioner <- classify_errors(match.arg(preconditioner))
  system <- linear_system(a, b, tol, maxit)
  scaled <- equilibrated(system$a, if (method == "cg") "symmetric" else "rows")
  result <- iterate_on(system, method, preconditioner, scaled)
  if (!all(result$converged)) warn(paste(method, not_converged(result, system)))
  result$x <- plain_if_vector(result$x)
  result
}

not_converged <- function(result, system) {
  worst <- which.max(pmax(result$residual, result$backward_error))
  sprintf(
    "did not converge: after %d iterations the relative residual is %.3g, %s %.3g, and `tol` %g.",
    result$iterations[worst], result$residual[worst], "the backward error",
    result$backward_error[worst], system$tol
  )
}

# A finite square matrix on a device, in a floating type that also suits `other`.
square_operand <- function(a, other = NULL) {
  if (!is_any_sparse(a)) a <- as_operand(a, "a")
  if (!is_square(a)) {
    abort("shape", "`a` must be a square matrix, not %s.", format_extents(extents(a)))
  }
  ours <- Filter(is_device, list(values_of(a), other))
  type <- if (length(ours) > 0L) floating_type_of(ours)
  context <- if (length(ours) > 0L) cpp_context(ours[[1L]])
  cpp_check_unknowns(nrow(a), type %or% "double")
  finite_matrix(a, "a", type, context)
}

check_tolerance <- function(tol, like) {
  tol <- tol %or% c(double = 1e-10, float = 1e-5)[[typeof(like)]]
  if (!is_number(tol) || tol <= 0) {
    abort("argument", "`tol` must be above 0, not %s.", describe(tol))
  }
  tol
}

linear_system <- function(a, b, tol, maxit) {
  b <- as_operand(b, "b")
  a <- square_operand(a, b)
  if (NROW(b) != nrow(a) || length(dim(b)) > 2L) {
    abort("shape", "`a` has %d rows, but `b` is %s.", nrow(a), format_extents(extents(b)))
  }
  make <- if (is.matrix(b)) vclMatrix else vclVector
  b <- make(b, type = typeof(a), ctx_id = cpp_context(values_of(a)))
  check_finite(b, "b")
  list(
    a = a, b = b, tol = check_tolerance(tol, a),
    maxit = check_whole(maxit %or% min(max(1000, 2 * nrow(a)), 2^31 - 1), 1, name = "maxit")
  )
}

# What to divide by, if squares of the entries might leave their type's range. That takes a copy.
taming_scale <- function(a) {
  scale <- power_of_two_near(max(abs(a), 0))
  if (abs(log2(scale)) > 16) scale else 1
}

inverse_diagonal <- function(a) {
  diagonal <- diagonal_cells(a)
  n <- nrow(a)
  values <- 1 / fill_where(diagonal, diagonal == 0, 1)
  rows <- list(starts = 0:n, columns = seq_len(n) - 1L, values = values, Dim = dim(a))
  place_rows(rows, typeof(a), cpp_context(diagonal))
}

preconditioner_for <- function(a, name) {
  if (name %in% c("ilu0", "ichol0") && !is_sparse(a)) {
    abort("argument", 'The preconditioner "%s" needs a sparse matrix. See vclSparseMatrix().', name)
  }
  switch(name,
    none = NULL,
    jacobi = inverse_diagonal(a),
    trip_with(list(a), name, "sparse", cpp_incomplete_inverse(a, name == "ichol0"))
  )
}
