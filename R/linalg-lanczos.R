#' The largest eigenvalues of a symmetric matrix
#'
#' Runs block Lanczos with thick restarts. The block has `k` vectors, so a repeated eigenvalue is
#' found as often as it occurs. It starts from fixed random vectors, and leaves R's seed alone.
#'
#' @param a A symmetric matrix, sparse or dense, on a device or not.
#' @param k How many eigenvalues. They are the most positive: use `-a` for the other end.
#' @param tol The largest acceptable residual. `NULL` means `1e-10`, or `1e-5` for floats.
#' @param maxit The most products of `a` with a block.
#' @return A list of
#' * `values`, in falling order, and `vectors`, a device matrix;
#' * `residuals`: the length of `a %*% v - value * v` for each, over an estimate of the norm of `a`;
#' * `iterations`: the number of products;
#' * `converged`: whether every residual is at most `tol`. If not, there is a warning.
#' @seealso [gpuSolve()], and [spectral] for all the eigenvalues.
#' @examplesIf nrow(listContexts()) > 0
#' a <- vclMatrix(cor(iris[1:4]), type = "float")
#' gpuEigs(a, 2)[c("values", "residuals")]
#' @export
gpuEigs <- function(a, k, tol = NULL, maxit = 10000L) {
  a <- square_operand(a)
  check_whole(k, 1, nrow(a))
  tol <- check_tolerance(tol, a)
  if (!is_symmetric_to_rounding(a)) abort("argument", "`a` must be symmetric.")
  scale <- taming_scale(a)
  result <- lanczos(if (scale == 1) a else a / scale, k, tol, check_whole(maxit, 1))
  result$values <- result$values * scale
  warning_if_unconverged(result, "gpuEigs", tol)
}

warning_if_unconverged <- function(result, name, tol) {
  if (!result$converged) {
    text <- "%s() did not converge: a residual is %.3g after %d iterations, and `tol` is %g."
    warn(sprintf(text, name, max(result$residuals), result$iterations, tol))
  }
  result
}

# The basis grows to about 48 vectors, or nine blocks if that is more. A restart keeps a third.
widest_basis <- function(n, k) min(n, max(48, 9 * k))

# A function that gives so many new columns of `n` random values, the same in every run.
noise_source <- function(n, like) {
  draws <- 0
  function(count) {
    draws <<- draws + 1
    fixed_noise(c(n, count), like, draws)
  }
}

column_lengths <- function(x) sqrt(as.vector(column_sums(x^2)))

lanczos <- function(a, k, tol, maxit) {
  n <- nrow(a)
  times <- function(x) with_labels(a %*% x, NULL)
  noise <- noise_source(n, a)
  widest <- widest_basis(n, k)
  basis <- images <- noise(0L)
  block <- noise(k)
  iterations <- 0L
  size <- 0
  repeat {
    while (ncol(basis) < widest && iterations < maxit) {
      block <- leading_block(block, n, min(k, n - ncol(basis)))
      block <- orthonormal_to(basis, block, noise)
      basis <- cpp_join(list(basis, block), TRUE)
      block <- times(block)
      images <- cpp_join(list(images, block), TRUE)
      iterations <- iterations + 1L
    }
    projected <- as.matrix(crossprod(basis, images))
    ritz <- base::eigen((projected + t(projected)) / 2, symmetric = TRUE)
    size <- max(size, abs(ritz$values))
    # Rounding would build up in the kept vectors, so they are made orthonormal and multiplied anew.
    kept <- seq_len(max(k, ncol(basis) %/% 3))
    is_complete <- ncol(basis) == n
    basis <- nearest_orthonormal(basis %*% ritz$vectors[, kept, drop = FALSE])
    images <- times(basis)
    values <- ritz$values[seq_len(k)]
    vectors <- leading_block(basis, n, k)
    block <- leading_block(images, n, k) - vectors * broadcast(values, vectors, 2L)
    residuals <- column_lengths(block) / if (size > 0) size else 1
    if (any(all(residuals <= tol), iterations >= maxit, is_complete)) break
  }
  list(
    values = values, vectors = deepcopy(vectors), residuals = residuals, iterations = iterations,
    converged = all(residuals <= tol)
  )
}

# For columns that are nearly orthonormal already. It is a step of Newton's iteration.
nearest_orthonormal <- function(x) x %*% (1.5 * diag(ncol(x)) - as.matrix(crossprod(x)) / 2)

# As many orthonormal columns as `block` has, orthogonal to `basis`. They span what `block` adds to
# it, and noise makes up for directions that it lacks (Stathopoulos and Wu, 2002).
orthonormal_to <- function(basis, block, noise) {
  width <- ncol(block)
  repeat {
    block <- block - basis %*% crossprod(basis, block)
    gram <- as.matrix(crossprod(block))
    is_close <- max(abs(gram - diag(width))) < 0.1
    lengths <- ifelse(diag(gram) > 1e-30, sqrt(diag(gram)), Inf)
    parts <- base::eigen(gram / outer(lengths, lengths), symmetric = TRUE)
    sound <- parts$values > 100 * epsilon_of(block)
    turn <- parts$vectors[, sound, drop = FALSE] / lengths
    block <- block %*% (turn * rep(parts$values[sound]^-0.5, each = width))
    if (is_close) {
      return(block)
    }
    if (!all(sound)) block <- cpp_join(list(block, noise(sum(!sound))), TRUE)
  }
}
