#' Eigenvalues, singular values and principal components
#'
#' `eigen()` of a symmetric matrix reduces it to a tridiagonal one, and solves that by divide and
#' conquer. A matrix that is not symmetric goes through a [host copy][fallback].
#'
#' `svd()` finds the polar decomposition by the QDWH iteration, and then the eigenvectors of its
#' symmetric factor. That never squares the matrix, so each singular value is off by only a few
#' roundings of the largest one, as LAPACK's are. `prcomp()` and `norm(x, "2")` are built on it.
#'
#' As between any two LAPACKs, a vector's sign may differ from base R's.
#'
#' @inheritSection solve-methods Where the work runs
#' @section A few vectors only:
#' See [gpuSvd()] and [gpuEigs()]. [irlba and RSpectra][packages] also take device matrices, and
#' their products run there.
#' @return Base R's lists. Values are base vectors, and matrices of vectors stay on the device.
#' @usage NULL
#' @examplesIf nrow(listContexts()) > 0
#' x <- vclMatrix(USArrests, type = "float")
#' eigen(cor(x))
#' svd(x, nu = 0)
#' summary(prcomp(x, scale. = TRUE))
#' @name spectral
#' @aliases eigen svd
#' @include dense-classes.R
NULL

# It reads the lower triangle, as base R does.
eigen_blocked <- function(x, with_vectors) {
  x <- mirrored(x)
  scale <- power_of_two_near(max(abs(x)))
  result <- cpp_symmetric_eigen(x / scale, with_vectors)
  result$values <- result$values * scale
  if (with_vectors) structure(result, class = "eigen") else result
}

set_device_method("eigen", function(x, symmetric, only.values = FALSE, EISPACK = FALSE) {
  x <- with_labels(as_column_matrix(x), NULL)
  if (missing(symmetric)) symmetric <- is_symmetric_to_rounding(x)
  arguments <- list(check_flag(symmetric), check_flag(only.values))
  if (!symmetric) {
    result <- with_lapack("eigen", base::eigen, list(x), arguments, "no method")
    return(keeping("vectors")(result, list(x)))
  }
  blocked <- function(x) if (is_square(x)) eigen_blocked(x, !only.values)
  factorise("eigen", base::eigen, list(x), arguments, cubic_work(x), blocked, keeping("vectors"))
})

# Base R's measure, with the rounding of the matrix's own type.
is_symmetric_to_rounding <- function(x) {
  if (!is_square(x)) {
    return(FALSE)
  }
  x <- 1 * x
  gaps <- abs(x - t(x))
  !isTRUE(sum(gaps) > 100 * epsilon_of(x) * sum(abs(x) * (gaps > 0)))
}

# The weights of the Halley step that best lifts singular values from between `low` and 1 towards 1
# (Nakatsukasa and Higham, 2013).
halley_weights <- function(low) {
  gamma <- (4 * (1 - low^2) / low^4)^(1 / 3)
  a <- sqrt(1 + gamma) + sqrt(8 - 4 * gamma + 8 * (2 - low^2) / (low^2 * sqrt(1 + gamma))) / 2
  b <- (a - 1)^2 / 4
  list(a = a, b = b, c = a + b - 1)
}

# x (I + c x'x)^-1. Cholesky is the cheaper way, but is stable only once `c` is small.
damped <- function(x, c) {
  n <- nrow(x)
  if (c > 100) {
    stacked <- rbind(sqrt(c) * x, identity_like(x, n))
    q <- reflect(qr_blocked(stacked, 0), identity_like(x, 2 * n, n), FALSE)
    return(tcrossprod(leading_block(q, n), cpp_block(q, c(n + 1, 1), c(n, n))) / sqrt(c))
  }
  r <- cpp_cholesky(c * crossprod(x) + identity_like(x, n))$factor
  t(cpp_solve_triangular(r, cpp_solve_triangular(t(r), t(x), TRUE, FALSE), FALSE, FALSE))
}

# The orthogonal polar factor of a square matrix whose norm is at most 1. Singular values below
# epsilon fall short of 1.
polar_factor <- function(x) {
  low <- epsilon_of(x)
  while (1 - low > 5 * epsilon_of(x)) {
    w <- halley_weights(low)
    x <- deepcopy(w$b / w$c * x + (w$a - w$b / w$c) * damped(x, w$c))
    low <- low * (w$a + w$b * low^2) / (1 + w$c * low^2)
  }
  x
}

# The polar factor and the symmetric one. The first steps' QR has no pivoting, which is unstable if
# neighbouring columns are nearly alike. The second factor is then not symmetric, and the work is
# done again on a random mix of the columns.
polar_decomposition <- function(x, size) {
  unit <- if (size > 0) x / size else x
  polar <- polar_factor(unit)
  symmetric <- crossprod(polar, x)
  if (frobenius_norm(symmetric - t(symmetric)) > 4 * sqrt(nrow(x)) * epsilon_of(x) * size) {
    noise <- fixed_noise(dim(x), x)
    mix <- qr_blocked(construct(noise, dim(x), NULL, typeof(x), family_of(x), cpp_context(x)), 0)
    mixed <- t(reflect(mix, t(unit), TRUE))
    polar <- t(reflect(mix, t(polar_factor(mixed)), FALSE))
    symmetric <- crossprod(polar, x)
  }
  list(polar = polar, symmetric = symmetric)
}

square_svd <- function(x, with_vectors) {
  size <- frobenius_norm(x)
  factors <- polar_decomposition(x, size)
  polar <- factors$polar
  symmetric <- factors$symmetric
  system <- eigen_blocked((symmetric + t(symmetric)) / 2, with_vectors)
  falling <- order(abs(system$values), decreasing = TRUE)
  d <- abs(system$values)[falling]
  if (!with_vectors) {
    return(list(d = d))
  }
  v <- system$vectors[, falling, drop = FALSE]
  u <- polar %*% v
  if (min(d) <= 100 * epsilon_of(x) * size) {
    # The columns that fell short are completed to an orthogonal matrix.
    parts <- qr_blocked(u, 0)
    signs <- ifelse(as.vector(diag(parts$qr)) < 0, -1, 1)
    u <- reflect(parts, identity_like(u, nrow(u)) * broadcast(signs, u, 2L), FALSE)
  }
  list(d = d, u = u, v = v)
}

# For no more columns than rows.
tall_svd <- function(x, nu, nv) {
  n <- ncol(x)
  parts <- if (nrow(x) > n) qr_blocked(x, 0)
  square <- if (is.null(parts)) x else upper_part(leading_block(parts$qr, n))
  result <- square_svd(square, nu + nv > 0)
  first <- function(vectors, count) if (count > 0) deepcopy(leading_block(vectors, n, count))
  u <- first(result$u, min(nu, n))
  if (nu > 0 && !is.null(parts)) {
    start <- write_cells(identity_like(x, nrow(x), nu), list(seq_len(n), seq_len(ncol(u))), u)
    u <- reflect(parts, start, FALSE)
  }
  list(d = result$d, u = u, v = first(result$v, nv))
}

svd_blocked <- function(x, nu, nv) {
  scale <- power_of_two_near(max(abs(x)))
  x <- with_labels(x / scale, NULL)
  is_wide <- nrow(x) < ncol(x)
  result <- if (is_wide) tall_svd(t(x), nv, nu)[c("d", "v", "u")] else tall_svd(x, nu, nv)
  result$d <- result$d * scale
  Filter(Negate(is.null), stats::setNames(result, c("d", "u", "v")))
}

set_device_method("svd", function(x, nu = min(NROW(x), NCOL(x)), nv = min(NROW(x), NCOL(x)),
                                  LINPACK = FALSE, ...) {
  if (!isFALSE(LINPACK)) refuse_dots(LINPACK = LINPACK)
  x <- as_column_matrix(x)
  blocked <- function(x) {
    is_count <- function(count, most) is_number(count) && count %in% 0:most
    if (is_count(nu, nrow(x)) && is_count(nv, ncol(x))) svd_blocked(x, nu, nv)
  }
  factorise("svd", base::svd, list(x), list(nu, nv), cubic_work(x), blocked, keeping("u", "v"))
})
