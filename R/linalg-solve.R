#' Solve linear systems
#'
#' `solve()`, `det()`, `determinant()` and `rcond()` use LU with partial pivoting. `chol()`,
#' `chol2inv()`, `backsolve()` and `forwardsolve()` work with triangles. All take base R's
#' arguments, and any mix of base and device operands.
#'
#' @section Where the work runs:
#' On a GPU, factorisations run in blocks through the [product engines][products]. Beyond the
#' [budget][gpuMemory], `chol()`, `solve()`, `det()` and the triangular solvers go through the
#' device a panel at a time, but `qr()`, `eigen()` and `svd()` go to R's own LAPACK. That also
#' takes a problem that is small (under 64 x 64 to 350 x 350, by function), on a CPU device, or not
#' finite, and does `chol(pivot = TRUE)` and `qr(LAPACK = TRUE)`.
#' [gpuProfile()] shows that as a [trip][fallback], and the result goes back to the device either
#' way. `options(gpumat.engine = "tiled")` asks for the device whatever the size, and `"host"` for
#' LAPACK.
#'
#' A matrix that is singular, or not positive definite, is an error of class `gpumat_numeric_error`.
#' For floats, the default `tol` of `solve()` is float's epsilon, `2^-23`.
#' @return As in base R, with matrices and solutions on the device.
#' @usage NULL
#' @seealso [qr-methods], [spectral], `vignette("statistics", "gpumat")`
#' @examplesIf nrow(listContexts()) > 0
#' s <- crossprod(vclMatrix(scale(mtcars[1:4]), type = "float"))
#' solve(s, 1:4)
#' chol2inv(chol(s))
#' det(s)
#' @name solve-methods
#' @aliases solve rcond chol2inv backsolve forwardsolve
#' @include dense-classes.R
NULL

# Solves L U x = b, or its transpose, without the pivoting.
solve_factors <- function(factors, b, transposed = FALSE) {
  if (transposed) factors <- t(factors)
  halfway <- cpp_solve_triangular(factors, b, TRUE, !transposed)
  cpp_solve_triangular(factors, halfway, FALSE, transposed)
}

# Estimates the 1-norm of an inverse from a few products with it and its transpose, as LAPACK does
# (Hager, 1984; Higham, 1988). It stops early if the first two put the norm below `harmless`.
inverse_norm <- function(multiply, like, harmless = 0) {
  n <- nrow(like)
  times <- function(x, transposed = FALSE) {
    as.matrix(multiply(back_on_device(as.matrix(x), list(like)), transposed))
  }
  signs_of <- function(x) ifelse(x > 0, 1, -1)
  first <- times(cbind(1 / n, (-1)^(seq_len(n) - 1) * (1 + (seq_len(n) - 1) / max(1, n - 1))))
  estimate <- sum(abs(first[, 1L]))
  signs <- signs_of(first[, 1L])
  column <- NULL
  for (turn in 1:4) {
    slopes <- abs(times(signs, TRUE))
    if (!all(is.finite(c(estimate, slopes)))) {
      return(Inf)
    }
    if (max(estimate, slopes) < harmless || isTRUE(slopes[column] == max(slopes))) break
    column <- which.max(slopes)
    y <- times(as.double(seq_len(n) == column))[, 1L]
    is_stuck <- identical(signs_of(y), signs) || isTRUE(sum(abs(y)) <= estimate)
    estimate <- sum(abs(y))
    signs <- signs_of(y)
    if (is_stuck) break
  }
  max(estimate, 2 * sum(abs(first[, 2L])) / (3 * n), na.rm = TRUE)
}

# `norm` is "O" or "I". It may be far too high, but only if it is above `enough`.
lu_rcond <- function(a, lu, norm = "O", enough = Inf) {
  if (any(lu$diagonal == 0)) {
    return(0)
  }
  # The right-hand sides are scaled, so that a tiny matrix's inverse does not overflow.
  size <- matrix_norm(a, norm)
  multiply <- function(b, transposed) {
    solve_factors(lu$factors, b * size, xor(transposed, norm == "I"))
  }
  1 / inverse_norm(multiply, a, 1 / enough)
}

# Right-hand sides that look random. All four solutions fall short of the inverse's largest cell by
# a factor of 1000 with a chance of about 1e-12 (Dixon, 1983).
probe_count <- 4L
probes <- function(n) {
  turns <- seq_len(probe_count * n)^2 * (sqrt(5) - 1) / 2
  matrix(2 * (turns - floor(turns)) - 1, n)
}
probe_margin <- 1000

check_condition <- function(a, size, lu, probed, tol) {
  bound <- size * max(abs(download(probed))) * probe_margin * nrow(a)
  rcond <- if (isTRUE(bound * tol < 1)) Inf else lu_rcond(a, lu, enough = 1e6 * tol)
  if (rcond < tol) {
    abort("numeric", "system is computationally singular: reciprocal condition number = %g", rcond)
  }
}

# The probes go along with `b`, so that most systems are shown to be sound by no other solve.
solve_blocked <- function(a, b, tol) {
  # On a new machine, this kernel is built while the builders have the factorisation's.
  size <- if (tol > 0) max(download(column_sums(abs(a))))
  lu <- cpp_lu(a)
  zero <- match(0, lu$diagonal)
  if (!is.na(zero)) abort("numeric", "system is exactly singular: U[%1$d,%1$d] = 0", zero)
  shape <- c(nrow(a), NCOL(b))
  sides <- cpp_extract(as_column_matrix(b), list(lu$rows, NULL), shape)
  solved <- solve_factors(lu$factors, cpp_join(list(sides, probes(shape[1L])), TRUE))
  probed <- cpp_block(solved, c(1, shape[2L] + 1), c(shape[1L], probe_count))
  # The check waits for the device, so it comes last.
  solution <- shaped_like(cpp_block(solved, c(1, 1), shape), b, colnames(a))
  if (tol > 0) check_condition(a, size, lu, probed, tol)
  solution
}

#' @export
solved.default <- function(a, b, tol, ...) {
  if (inherits(a, "qr")) {
    return(solved_by_qr(a, b))
  }
  if (isS4(a) && !is_ours(a)) {
    return(solved_by_matrix_package(a, b, ...))
  }
  if (!missing(b) && isS4(b)) b <- if (is_device(b)) b else as_operand(b, "b")
  operands <- c(list(a), if (!missing(b)) list(b))
  solved_densely(operands, if (missing(tol)) epsilon_for(floating_type_of(operands)) else tol, ...)
}

solved_densely <- function(operands, tol, ...) {
  blocked <- function(a, b = NULL) {
    if (is_square(a) && NROW(b %or% a) == nrow(a) && is_number(tol)) {
      solve_blocked(a, b %or% with_labels(identity_like(a, nrow(a)), list(NULL, rownames(a))), tol)
    }
  }
  work <- cubic_work(operands[[1L]])
  factorise("solve", base::solve, operands, list(tol = tol, ...), work, blocked)
}

declare("solve", function(a, b, tol, ...) solved(a, b, tol, ...),
  operands = 2L, takes = c("dense", "sparse", "qr", "complex")
)

declare("determinant", on_host = list(to_matrix = TRUE), function(x, logarithm = TRUE, ...) {
  check_flag(logarithm)
  blocked <- function(x) {
    if (!is_square(x)) {
      return(NULL)
    }
    lu <- cpp_lu(x)
    modulus <- if (logarithm) sum(log(abs(lu$diagonal))) else abs(prod(lu$diagonal))
    sign <- if (any(lu$diagonal == 0)) 1L else as.integer(lu$sign * prod(sign(lu$diagonal)))
    structure(list(modulus = structure(modulus, logarithm = logarithm), sign = sign), class = "det")
  }
  factorise(
    "determinant", base::determinant, list(x), list(logarithm), cubic_work(x), blocked, keeping()
  )
})

declare("rcond", function(x, norm, triangular, ...) {
  norm <- if (match.arg(norm, c("O", "I", "1")) == "I") "I" else "O"
  blocked <- function(x) {
    if (!is.matrix(x) || check_flag(triangular)) {
      return(NULL)
    }
    if (!is_square(x)) x <- qr.R(qr(if (nrow(x) < ncol(x)) t(x) else x))
    lu_rcond(x, cpp_lu(x), norm)
  }
  factorise(
    "rcond", base::rcond, list(x), list(norm, triangular, ...), cubic_work(x), blocked, keeping()
  )
})
