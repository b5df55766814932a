# The blocked algorithms, by their residuals. Sizes lie around the blocks of 16, 32, 64 and 256.

skip_without_device()
skip_on_cran()
withr::local_seed(8)
local_blocked()

expect_solves <- function(a, type, info, sides = 3) {
  x <- vclMatrix(a, type = type)
  b <- vclMatrix(a %*% noisy(nrow(a), sides), type = type)
  solution <- on_device_alone(solve(x, b, tol = 0))[]
  expect_small(x[] %*% solution - b[], norm(a) * norm(solution), type, paste("solve", info))
}

expect_cholesky <- function(a, type, info) {
  x <- vclMatrix(a, type = type)
  r <- on_device_alone(chol(x))[]
  expect_true(all(r[lower.tri(r)] == 0))
  expect_small(crossprod(r) - x[], norm(a), type, paste("chol", info))
}

expect_qr <- function(a, type, info) {
  x <- vclMatrix(a, type = type)
  parts <- on_device_alone(qr(x, tol = 0))
  q <- on_device_alone(qr.Q(parts))[]
  expect_orthogonal(q, type, paste("qr", info))
  expect_small(q %*% qr.R(parts)[] - x[], norm(a), type, paste("qr", info))
}

expect_eigen <- function(a, type, info) {
  x <- vclMatrix(a, type = type)
  e <- on_device_alone(eigen(x))
  v <- e$vectors[]
  info <- paste("eigen", info)
  expect_false(is.unsorted(-e$values))
  expect_orthogonal(v, type, info)
  expect_small(x[] %*% v - v * rep(e$values, each = nrow(v)), norm(a), type, info)
}

expect_svd <- function(a, type, info) {
  x <- vclMatrix(a, type = type)
  s <- on_device_alone(svd(x))
  info <- paste("svd", info)
  expect_orthogonal(s$u, type, info)
  expect_orthogonal(s$v, type, info)
  expect_small(s$u[] %*% (s$d * t(s$v[])) - x[], norm(a), type, info)
  want <- svd(x[], 0, 0)$d
  expect_lte(max(abs(s$d - want)), 30 * epsilon_for(type) * sqrt(max(dim(a))) * want[1])
}

for (type in device_types()) { # nolint: cyclocomp_linter. It holds whole tests.
  test_that(paste("solve and chol have small residuals in", type), {
    for (n in c(1, 2, 15, 16, 17, 33, 63, 64, 65, 129, 256, 300)) {
      expect_solves(noisy(n, n), type, n, sides = n %% 19 + 1)
      expect_cholesky(crossprod(noisy(n + 3, n)), type, n)
    }
    hard <- hard_matrices(70, type)
    for (name in c("wilkinson", "hilbert", "graded", "smooth", "huge", "tiny")) {
      expect_solves(hard[[name]], type, name)
    }
    for (name in c("clustered", "huge", "tiny")) expect_cholesky(hard[[name]], type, name)
    expect_solves(vandermonde(12), type, "Vandermonde")
    expect_cholesky(hard$smooth + diag(500 * epsilon_for(type), 70), type, "smooth")
    scales <- 10^seq(-6, 6, length.out = 70)
    expect_solves(noisy(70, 70) * scales, type, "badly scaled")
    expect_cholesky(hard$clustered * outer(scales, scales), type, "badly scaled")
  })

  test_that(paste("qr is orthogonal and has a small residual in", type), {
    for (s in list(c(1, 1), c(5, 1), c(1, 5), c(32, 31), c(33, 70), c(700, 65), c(270, 260))) {
      expect_qr(noisy(s[1], s[2]), type, toString(s))
    }
    hard <- hard_matrices(40, type)
    for (name in names(hard)) expect_qr(hard[[name]], type, name)
    expect_qr(vandermonde(40), type, "Vandermonde")
    tall <- noisy(7001, 70)
    expect_qr(tall, type, "tall")
    for (name in c("graded", "clustered")) expect_qr(tall[, 1:40] %*% hard[[name]], type, name)
    expect_qr(tall[, 1:20] + tall[, 21] / sqrt(1e4 * epsilon_for(type)), type, "collinear")
    expect_qr(rbind(-diag(20), tall[, 1:20] * 1e-4), type, "nearly triangular")
  })

  test_that(paste("eigen is orthogonal and has a small residual in", type), {
    for (n in c(1, 2, 3, 32, 33, 34, 64, 65, 131)) {
      expect_eigen(with_spectrum(rnorm(n), symmetric = TRUE), type, n)
    }
    hard <- hard_matrices(67, type)
    for (name in names(hard)) expect_eigen(hard[[name]], type, name)
    expect_eigen(kronecker(diag(7), wilkinson(21)) + 1e-9 * (wilkinson(147) == 1), type, "glued")
  })

  test_that(paste("svd is as accurate as LAPACK's in", type), {
    for (s in list(c(1, 1), c(6, 1), c(2, 9), c(66, 66), c(90, 33))) {
      expect_svd(noisy(s[1], s[2]), type, toString(s))
    }
    hard <- hard_matrices(20, type)
    for (name in names(hard)) expect_svd(hard[[name]], type, name)
    expect_svd(hard_matrices(70, type)$smooth, type, "smooth")
    for (columns in list(1:70, 70:1, 1:30)) {
      expect_svd(vandermonde(70)[, columns], type, "Vandermonde")
    }
    expect_svd(with_spectrum(10^-(0:19), 25), type, "falling")
    expect_svd(noisy(20, 20) * 10^-(19:0), type, "badly scaled")
  })
}

test_that("LU is right whether work-groups wait for each other, give up, or never try", {
  withr::defer(cpp_set_cooperating_groups(-1L))
  for (type in device_types()) {
    for (groups in c(0L, 1L, 2L, 8L)) {
      cpp_set_cooperating_groups(groups)
      expect_solves(noisy(530, 530), type, paste(groups, "groups"))
    }
  }
})

test_that("factorisations take a few launches for each block, not for each column", {
  skip_if(any(listContexts()$platform == "rusticl"), "its work-groups and blocks are small")
  x <- vclMatrix(crossprod(noisy(300, 256)))
  tall <- vclMatrix(noisy(600, 256))
  launches <- function(code) cost(profile_costs(code), "kernel")
  expect_lte(launches(chol(x)), 24)
  expect_lte(launches(determinant(x)), 48)
  expect_lte(launches(qr(tall)), 64)
})

test_that("qr finds base R's rank, pivot and missing coefficients", {
  for (s in list(c(90, 75), c(40, 75), c(33, 33))) {
    a <- noisy(s[1], s[2])
    a[, c(1, 20)] <- 0
    a[, c(5, 32, 33)] <- a[, 2:4] %*% noisy(3, 3)
    if (s[2] > 70) a[, c(60, 70)] <- a[, c(40, 6)] + a[, 8]
    y <- noisy(s[1], 2)
    want <- qr(a)
    got <- on_device_alone(qr(vclMatrix(a)))
    expect_identical(got[c("rank", "pivot")], want[c("rank", "pivot")])
    expect_equal(on_device_alone(qr.coef(got, y))[], qr.coef(want, y))
    expect_equal(qr.resid(got, y)[], qr.resid(want, y))
    expect_identical(qr(vclMatrix(a, type = "float"))$rank, want$rank)
  }
})

test_that("a tall matrix never forms its full Q", {
  a <- noisy(3000, 4)
  y <- rnorm(3000)
  local_budget(12 * 8 * length(a))
  expect_equal(on_device_alone(qr.solve(vclMatrix(a), y))[], qr.solve(a, y))
  expect_identical(dim(on_device_alone(svd(vclMatrix(a)))$u), dim(a))
})

test_that("linear systems beyond the budget are solved in panels", {
  a <- noisy(70, 70)
  s <- crossprod(a) + diag(70)
  for (share in c(0.4, 1.5)) {
    local_budget(share * 8 * length(a))
    for (type in device_types()) {
      expect_solves(a, type, share, sides = 40)
      expect_cholesky(s, type, share)
    }
    expect_lines_like_base(list(A = a, S = s), in_families = "vcl", lines = alist(
      solve(S), determinant(A), rcond(S), chol2inv(chol(S)),
      backsolve(chol(S), A, transpose = TRUE)
    ))
    indefinite <- vclMatrix(replace(s, 70 * 70, -1))
    expect_error(chol(indefinite), "order 70", class = "gpumat_numeric_error")
    expect_error(solve(vclMatrix(a * (1:70 != 3))), "singular", class = "gpumat_numeric_error")
  }
})

test_that("the other factorisations go to LAPACK beyond the budget", {
  a <- noisy(50, 50)
  local_budget(8 * length(a) / 2)
  expect_equal(qr.R(qr(vclMatrix(a)))[], qr.R(qr(a)))
  expect_equal(svd(vclMatrix(a))$d, svd(a)$d)
})

test_that("a factor is scanned for missing values once, and again when it changes", {
  r <- vclMatrix(chol(crossprod(noisy(40, 30))))
  y <- rnorm(30)
  launches <- function(code) cost(profile_costs(code), "kernel")
  first <- launches(backsolve(r, y))
  expect_lt(launches(forwardsolve(t(r), y)), first)
  r[1, 30] <- NA
  expect_identical(is.na(backsolve(r, y)[]), is.na(backsolve(r[], y)))
  expect_true("host" %in% profile_costs(backsolve(r, y))$phase)
})

test_that("solve() judges the condition by one solve if it is good, and finds it if it is bad", {
  skip_if_not(deviceHasDouble())
  withr::local_options(gpumat.engine = "tiled")
  set.seed(1)
  a <- noisy(40, 40)
  substitutions <- function(code) {
    costs <- gpuProfile(code)
    cost(costs[costs$op == "trsm", ], "kernel")
  }
  x <- vclMatrix(a)
  expect_identical(substitutions(solve(x, a[, 1])), substitutions(solve(x, a[, 1], tol = 0)))
  # The right-hand sides are consistent, so their solutions show nothing.
  for (m in list(rbind(a[-1, ], a[2, ] + a[4, ]), cbind(a[, -1], a[, 2] / 3), a * 1e-3^(1:40))) {
    expect_error(solve(m, m[, 1]), "singular")
    expect_error(solve(vclMatrix(m), m[, 1]), "singular", class = "gpumat_numeric_error")
  }
})

test_that("a pivot at either end of the range divides as in base R", {
  withr::local_options(gpumat.engine = "tiled")
  for (type in device_types()) {
    ends <- if (type == "double") 2^c(-1022, 1023) else 2^c(-126, 127)
    r <- vclMatrix(diag(1.5 * ends), type = type)
    expect_identical(as.vector(backsolve(r, ends * c(3, 0.75))), c(2, 0.5))
  }
})
