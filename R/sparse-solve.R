# solve() of a sparse matrix: choosing a solver, and refusing a singular system. See ?gpuSolve.

#' @include sparse-class.R
NULL

# Each is a method, a preconditioner, and a way to equilibrate.
solver_plans <- function(a) {
  is_definite <- all(diagonal_cells(a) > 0) && is_symmetric_to_rounding(a)
  c(
    if (is_definite) list(c("cg", "jacobi", "symmetric")),
    list(c("bicgstab", "jacobi", "rows"), c("bicgstab", "jacobi", "uniform")),
    if (fallback_policy() != "strict") list(c("gmres", "ilu0", "rows")),
    list(c("gmres", "none", "rows"))
  )
}

# Where huge rows cancel, even the rounded exact solution has a large residual.
is_solved <- function(result, system) {
  rounding <- min(system$tol, 16 * epsilon_of(system$a))
  !is.null(result) && all(result$converged | result$backward_error <= rounding)
}

# The residual that is asked of a random right-hand side, as a share of one of its entries.
probe_tolerance <- c(double = 1e-4, float = 5e-2)

# A singular matrix can solve some right-hand sides, but almost never a random one: that keeps a
# part of about the size of one entry outside its range.
seems_regular <- function(a, plan, maxit) {
  sums <- row_sums(abs(a))
  if (all(2 * abs(diagonal_cells(a)) > sums * (1 + 64 * epsilon_of(a)))) {
    return(TRUE)
  }
  noise <- fixed_noise(nrow(a), a)
  tol <- probe_tolerance[[typeof(a)]] / sqrt(nrow(a))
  probe <- list(a = a, b = noise, tol = tol, maxit = maxit)
  iterate_on(probe, plan[1L], plan[2L], equilibrated(a, "uniform"))$residual <= tol
}

# NULL if only a factorisation can tell whether the matrix is singular.
solve_by_iteration <- function(system) {
  tried <- list()
  for (plan in solver_plans(system$a)) {
    scaled <- equilibrated(system$a, plan[3L])
    attempt <- list(plan[1:2], length(scaled$rows))
    if (any(vapply(tried, identical, NA, attempt))) next
    tried <- c(tried, list(attempt))
    result <- tryCatch(
      iterate_on(system, plan[1L], plan[2L], scaled),
      gpumat_numeric_error = function(error) NULL
    )
    if (is_solved(result, system)) {
      if (seems_regular(scaled$a, plan, system$maxit)) {
        return(result$x)
      }
      # A huge answer has a small backward error whatever it leaves over.
      if (all(result$residual < 0.1)) {
        return(NULL)
      }
    }
  }
  advice <- "The matrix may be singular. If not, raise `tol` or `maxit`, or use Matrix::solve()."
  abort("numeric", "solve() %s %s", not_converged(result, system), advice)
}

#' @export
solved.vclSparseMatrix <- function(a, b, tol, ..., maxit = NULL) {
  refuse_dots(...)
  if (missing(tol)) tol <- NULL
  if (missing(b)) {
    b <- with_labels(identity_like(a@values, nrow(a)), list(NULL, rownames(a)))
  }
  system <- linear_system(a, b, tol, maxit)
  outcome <- unless_out_of_memory(list(solve_by_iteration(system)))
  reason <- if (is.null(outcome)) "too large" else "sparse"
  directly <- function() {
    by_matrix_package("solve", list(system$a, as_column_matrix(system$b)), reason)
  }
  outcome[[1L]] %or% shaped_like(directly(), system$b, colnames(a))
}
