# Rounds of a Krylov solver, and judging what they give. They serve gpuSolve() and solve().

# Rows whose sizes differ by more than this factor are brought to one size.
most_imbalance <- 2^8

# 1 over a power of two near each size, on the device.
reciprocal_powers <- function(sizes) 2^-floor(log2(fill_where(sizes, sizes == 0, 1)))

# The matrix that the solver sees: `a` with its rows times `rows`, and its columns times `cols`.
equilibrated <- function(a, way) {
  sizes <- with_labels(reduce_lines("max", abs(a), 1L), NULL)
  if (way == "uniform" || nrow(a) == 0L || max(sizes) <= most_imbalance * min(sizes)) {
    scale <- taming_scale(a)
    return(list(a = if (scale == 1) a else a / scale, rows = 1 / scale, cols = 1))
  }
  if (way == "rows") {
    rows <- reciprocal_powers(sizes)
    return(list(a = by_line(a, "*", rows, 1L), rows = rows, cols = 1))
  }
  both <- reciprocal_powers(sqrt(abs(diagonal_cells(a))))
  list(a = by_line(by_line(a, "*", both, 1L), "*", both, 2L), rows = both, cols = both)
}

# A function that gives |a| %*% |x| as a vector.
absolute_product <- function(a) {
  sizes <- abs(a)
  function(x) {
    sums <- if (is_sparse(a)) sizes %*% abs(x) else row_sums(by_line(abs(a), "*", abs(x), 2L))
    with_labels(cpp_reshape(sums, nrow(a)), NULL)
  }
}

# Iteration cannot resolve a part of the solution that is far below the rest, so each part counts as
# at least this share of the largest (after Arioli, Demmel and Duff, 1989).
least_share <- c(double = 1e-4, float = 1e-1)

# A function of a solution and a right-hand side. It gives what is `left` of the latter, the length
# of that as the `residual`, and the componentwise backward `error`: the least relative change of
# the entries of a and b under which the solution is exact.
judge_of <- function(a) {
  times <- absolute_product(a)
  units <- if (nrow(a) > 0L) reciprocal_powers(with_labels(column_sums(abs(a)), NULL))
  reaches <- if (nrow(a) > 0L) list(times(1 + 0 * units), times(units))
  function(x, b) {
    left <- with_labels(b - drop(a %*% x), NULL)
    # The solution's own units, or its columns', may be the natural ones.
    floor <- pmin(reaches[[1L]] * max(abs(x)), reaches[[2L]] * max(abs(x) / units))
    terms <- times(x) + abs(b)
    errors <- abs(left) / (terms + least_share[[typeof(a)]] * floor)
    list(
      x = x, residual = frobenius_norm(left) / frobenius_norm(b),
      error = max(fill_where(errors, left == 0, 0)),
      left = left, is_rounding = abs(left) <= 2 * epsilon_of(a) * terms
    )
  }
}

# Huge rows can hide the others from the residual, so a step may also gain by the error alone.
gain_of <- function(new, old, tol) {
  is_no_worse <- new$residual <= max(tol, min(2 * old$residual, 0.5))
  gain <- min(new$residual / old$residual, if (isTRUE(is_no_worse)) new$error / old$error, Inf,
    na.rm = TRUE
  )
  if (is.finite(new$residual)) gain else Inf
}

# A solver's own residual drifts from the true one. So each round solves for what is really left,
# until that is small enough or has stopped shrinking. `step` runs the solver once.
refine <- function(b, step, judge, scaled, tol, maxit) {
  unsolved <- as.double(any(b != 0))
  best <- list(x = 0 * b, residual = unsolved, error = unsolved, left = b, is_rounding = FALSE)
  iterations <- 0L
  while (max(best$residual, best$error) > tol && iterations < maxit) {
    left <- best$left * scaled$rows
    # The rounding of huge rows would drown what is left in the others.
    if (length(scaled$rows) > 1L) left <- fill_where(left, best$is_rounding, 0)
    length <- frobenius_norm(left)
    if (length == 0) break
    aim <- max(tol / max(best$residual, best$error) / 2, epsilon_of(b))
    round <- step(left / length, aim, maxit - iterations)
    iterations <- iterations + round$steps
    found <- judge(deepcopy(best$x + length * round$x * scaled$cols), b)
    gain <- gain_of(found, best, tol)
    if (gain < 1) best <- found
    if (gain > 0.9) break
  }
  c(best[c("x", "residual", "error")], iterations = iterations)
}

iterate_on <- function(system, method, preconditioner, scaled) {
  a <- in_one_piece(scaled$a)
  inverse <- if (nrow(a) > 0L) preconditioner_for(a, preconditioner)
  step <- function(left, aim, steps) {
    run <- function(method) cpp_iterate(a, inverse, left, method, aim, steps)
    round <- run(method)
    # ViennaCL's BiCGStab divides zero by zero if half of a step has been enough.
    if (method == "bicgstab" && anyNA(round$x)) run("gmres") else round
  }
  judge <- judge_of(system$a)
  sides <- as_column_matrix(system$b)
  fits <- lapply(seq_len(ncol(sides)), function(j) {
    b <- cpp_reshape(cpp_block(sides, c(1, j), c(nrow(a), 1L)), nrow(a))
    refine(b, step, judge, scaled, system$tol, system$maxit)
  })
  x <- cpp_join(c(list(leading_block(sides, nrow(a), 0L)), lapply(fits, `[[`, "x")), TRUE)
  residual <- field(fits, "residual", 0)
  error <- field(fits, "error", 0)
  list(
    x = shaped_like(x, system$b, colnames(system$a)), iterations = field(fits, "iterations", 0L),
    residual = residual, converged = pmax(residual, error) <= system$tol, backward_error = error
  )
}
