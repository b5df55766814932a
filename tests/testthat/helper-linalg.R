# Hard matrices, and LAPACK's measures of a factorisation.

orthogonal <- function(n, k = n) qr.Q(qr(noisy(n, k)))

with_spectrum <- function(values, rows = length(values), symmetric = FALSE) {
  v <- orthogonal(length(values))
  x <- (if (symmetric) v else orthogonal(rows, length(values))) %*% (values * t(v))
  if (symmetric) (x + t(x)) / 2 else x
}

hilbert <- function(n) 1 / (outer(1:n, 1:n, "+") - 1)

vandermonde <- function(n) outer(seq(0, 1, length.out = n), seq_len(n) - 1, "^")

wilkinson <- function(n) diag(abs(1:n - (n + 1) / 2), n) + (abs(outer(1:n, 1:n, "-")) == 1)

epsilon_for <- function(type) if (type == "float") 2^-23 else 2^-52

# Each is symmetric.
hard_matrices <- function(n, type) {
  far <- if (type == "float") 1e30 else 1e290
  spectrum <- function(values) with_spectrum(values, symmetric = TRUE)
  list(
    plain = spectrum(rnorm(n)), wilkinson = wilkinson(n), hilbert = hilbert(n),
    graded = spectrum(epsilon_for(type)^seq(0, 1, length.out = n)),
    clustered = spectrum(rep_len(c(1, 1 + 1e-10, 2), n)),
    deficient = spectrum(rep_len(c(1, 0, 0), n)), ones = matrix(1, n, n), zero = matrix(0, n, n),
    smooth = exp(-200 * outer(1:n / n, 1:n / n, "-")^2),
    moments = crossprod(vandermonde(n)) / n,
    identity = diag(n), huge = spectrum(runif(n, 1, 2)) * far, tiny = spectrum(runif(n, 1, 2)) / far
  )
}

# The residual's size over n x epsilon x `size`, which LAPACK's own tests hold under 30.
expect_small <- function(residual, size, type, info) {
  ratio <- norm(residual, "O") / max(size, 1e-300) / max(dim(residual)) / epsilon_for(type)
  expect(isTRUE(ratio < 30), sprintf("%s in %s: the ratio is %g", info, type, ratio))
}

expect_orthogonal <- function(q, type, info) {
  gram <- crossprod(as.matrix(q))
  expect_small((gram - diag(ncol(q))) * ncol(q) / nrow(q), 1, type, paste(info, "orthogonality"))
}

# Makes even a CPU device take the blocked path.
local_blocked <- function(frame = parent.frame()) {
  engine <- if ("tensor" %in% cpp_engines(currentContext())) "tensor" else "tiled"
  withr::local_options(gpumat.engine = engine, .local_envir = frame)
  local_poison(frame)
}

# The value of `code`, which must not have gone to R's LAPACK.
on_device_alone <- function(code) {
  costs <- profile_costs(value <- code)
  expect_identical(setdiff(costs$op[costs$phase == "host"], "tridiagonal"), character())
  value
}
