#' Solve a linear system by iteration
#'
#' `gpuSolve()` runs ViennaCL's Krylov solvers on the device. It then computes the true residual,
#' and goes on from there if that is still too large. It warns if it does not converge.
#'
#' `solve()` of a [sparse matrix][vclSparseMatrix] tries `"cg"` if that is symmetric with a positive
#' diagonal, and then `"bicgstab"` and `"gmres"`. If none converges, it gives a
#' `gpumat_numeric_error`. It takes `tol` and `maxit` too.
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
#' @param tol The largest acceptable `residual`. `NULL` means `1e-10`, or `1e-5` for floats.
#' @param maxit The most iterations for each right-hand side. `NULL` means twice the number of
#'   unknowns, and at least 1000.
#' @return A list of `x`, the solution on the device, and for each right-hand side
#' * `iterations`;
#' * `residual`: the length of `b - a %*% x` over the length of `b`;
#' * `converged`: whether that is at most `tol`. If not, `x` is the best that was found.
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
#' @include sparse-class.R linalg-solve.R
#' @export
gpuSolve <- function(a, b, method = c("cg", "bicgstab", "gmres"),
                     preconditioner = c("jacobi", "none", "ilu0", "ichol0"), tol = NULL,
                     maxit = NULL) {
  method <- classify_errors(match.arg(method))
  preconditioner <- classify_errors(match.arg(preconditioner))
  system <- linear_system(a, b, tol, maxit)
  result <- iterate_on(system, method, preconditioner)
  if (!all(result$converged)) warn(paste(method, not_converged(result, system)))
  result
}

not_converged <- function(result, system) {
  worst <- which.max(result$residual)
  sprintf(
    "did not converge: the relative residual is %.3g after %d iterations, and `tol` is %g.",
    result$residual[worst], result$iterations[worst], system$tol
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
  a <- if (is_any_sparse(a)) {
    a <- vclSparseMatrix(a, type, context)
    with_values(a, real_values(a))
  } else {
    as_floating(vclMatrix(a, type = type, ctx_id = context))
  }
  check_finite(values_of(a), "a")
  a
}

check_finite <- function(x, name) {
  if (!all(is.finite(x))) abort("numeric", "`%s` has missing or infinite values.", name)
}

check_tolerance <- function(tol, like, default) {
  tol <- tol %or% default[[typeof(like)]]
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
    a = a, b = b, tol = check_tolerance(tol, a, c(double = 1e-10, float = 1e-5)),
    maxit = check_whole(maxit %or% min(max(1000, 2 * nrow(a)), 2^31 - 1), 1, name = "maxit")
  )
}

# What to divide by, if squares of the entries might leave their type's range. That takes a copy.
taming_scale <- function(a) {
  scale <- power_of_two_near(max(abs(values_of(a)), 0))
  if (abs(log2(scale)) > 16) scale else 1
}

inverse_diagonal <- function(a) {
  diagonal <- diag(a, names = FALSE)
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

iterate_on <- function(system, method, preconditioner) {
  scale <- taming_scale(system$a)
  a <- if (scale == 1) system$a else system$a / scale
  inverse <- if (nrow(a) > 0L) preconditioner_for(a, preconditioner)
  sides <- as_column_matrix(system$b)
  fits <- lapply(seq_len(ncol(sides)), function(j) {
    refine(a, inverse, cpp_block(sides, c(1, j), c(nrow(a), 1L)), method, system$tol, system$maxit)
  })
  x <- cpp_join(c(list(leading_block(sides, nrow(a), 0L)), lapply(fits, `[[`, "x")), TRUE)
  residual <- field(fits, "residual", 0)
  list(
    x = shaped_like(x / scale, system$b, colnames(a)), iterations = field(fits, "iterations", 0L),
    residual = residual, converged = residual <= system$tol
  )
}

# A solver's own residual drifts from the true one. So each round solves for what is really left,
# until that is small enough or has stopped shrinking.
refine <- function(a, inverse, b, method, tol, maxit) {
  size <- frobenius_norm(b)
  best <- list(x = 0 * b, iterations = 0L, residual = as.double(size > 0))
  left <- b
  while (best$residual > tol && best$iterations < maxit) {
    length <- best$residual * size
    aim <- max(tol / best$residual / 2, epsilon_of(b))
    steps <- maxit - best$iterations
    run <- function(method) cpp_iterate(a, inverse, left / length, method, aim, steps)
    round <- run(method)
    # ViennaCL's BiCGStab divides zero by zero if half of a step has been enough.
    if (method == "bicgstab" && anyNA(round$x)) round <- run("gmres")
    best$iterations <- best$iterations + round$steps
    x <- deepcopy(best$x + length * round$x)
    left <- with_labels(b - a %*% x, NULL)
    residual <- frobenius_norm(left) / size
    if (!isTRUE(residual < best$residual)) break
    has_stalled <- residual > 0.9 * best$residual
    best[c("x", "residual")] <- list(x, residual)
    if (has_stalled) break
  }
  best
}

solve_by_iteration <- function(system) {
  a <- system$a
  is_definite <- all(diag(a) > 0) && is_symmetric_to_rounding(a)
  plans <- list(c("cg", "jacobi"), c("bicgstab", "jacobi"), c("gmres", "ilu0"), c("gmres", "none"))
  for (plan in plans[c(is_definite, TRUE, fallback_policy() != "strict", TRUE)]) {
    result <- tryCatch(
      iterate_on(system, plan[1L], plan[2L]),
      gpumat_numeric_error = function(error) NULL
    )
    if (!is.null(result) && all(result$converged)) {
      return(result$x)
    }
  }
  advice <- "The matrix may be singular. If not, raise `tol` or `maxit`, or use Matrix::solve()."
  abort("numeric", "solve() %s %s", not_converged(result, system), advice)
}

#' @rawNamespace S3method(base::solve, vclSparseMatrix)
solve.vclSparseMatrix <- function(a, b, tol = NULL, maxit = NULL, ...) {
  if (missing(b)) {
    b <- with_labels(identity_like(a@values, nrow(a)), list(NULL, rownames(a)))
  }
  system <- linear_system(a, b, tol, maxit)
  directly <- function() by_matrix("solve", list(system$a, as_column_matrix(system$b)))
  unless_out_of_memory(solve_by_iteration(system)) %or%
    shaped_like(directly(), system$b, colnames(a))
}

local({
  for (other in c("ANY", "deviceArray")) {
    method <- function(a, b, ...) solve.vclSparseMatrix(a, b, ...)
    set_method("solve", c("vclSparseMatrix", other), method)
  }
})
