skip_on_cran()
skip_without_device()

expect_triplets <- function(x, k, type, center = FALSE, scale = FALSE, make = vclMatrix) {
  a <- unname(scale(if (type == "float") as_float(x) else x, center, scale))
  got <- gpuSvd(make(x, type = type), k, center, scale)
  d <- svd(a)$d[seq_len(k)]
  slack <- if (type == "float") 1e-4 else 1e-9
  expect_true(got$converged)
  expect_lte(max(abs(got$d - d)), slack * d[1L])
  expect_lte(max(abs(a %*% got$v[] - got$u[] %*% diag(got$d, k))), slack * d[1L])
  expect_lte(max(abs(crossprod(a, got$u[]) - got$v[] %*% diag(got$d, k))), slack * d[1L])
  for (vectors in got[c("u", "v")]) expect_lte(max(abs(crossprod(vectors[]) - diag(k))), slack)
}

counts <- function(rows, cols) matrix(rpois(rows * cols, 0.3) + 0, rows, cols)

test_that("gpuSvd() finds the largest triplets of every shape, type and spectrum", {
  withr::local_seed(1)
  for (type in device_types()) {
    expect_triplets(noisy(150, 70), 3, type)
    expect_triplets(volcano, 5, type, TRUE, make = gpuMatrix)
    expect_triplets(t(volcano), 4, type, TRUE, TRUE)
    expect_triplets(noisy(9, 4), 4, type, 1:4, TRUE)
    expect_triplets(noisy(1, 5), 1, type)
    expect_triplets(noisy(5, 1), 1, type, FALSE, 2)
    expect_triplets(noisy(60, 2) %*% noisy(2, 55), 4, type)
    expect_triplets(diag(rep(3:1, 20)), 6, type)
    expect_triplets(matrix(0, 6, 5), 2, type)
    expect_triplets(noisy(30, 8) + 1e4, 2, type, TRUE)
    for (size in c(1e-30, 1e30)) expect_triplets(noisy(30, 8) * size, 2, type)
  }
})

test_that("a small singular value is as accurate as a large one", {
  skip_without_double()
  withr::local_seed(1)
  d <- 10^-(0:59)
  x <- qr.Q(qr(noisy(90, 60))) %*% (d * qr.Q(qr(noisy(60, 60))))
  expect_lt(max(abs(gpuSvd(x, 13, tol = 1e-14)$d - d[1:13])), 1e-14)
})

test_that("a sparse matrix is centred and scaled without becoming dense", {
  withr::local_seed(1)
  x <- cbind(counts(120, 59), 1e3 + rnorm(120))
  for (type in device_types()) {
    expect_triplets(x, 3, type, TRUE, TRUE, vclSparseMatrix)
    expect_triplets(t(x), 2, type, TRUE, FALSE, vclSparseMatrix)
  }
  skip_if_not_installed("Matrix")
  n <- 3000
  large <- vclSparseMatrix(Matrix::sparseMatrix(1:n, n:1, x = c(50, 40, runif(n - 2))))
  local_budget(n^2 * real_bytes() / 4)
  withr::local_options(gpumat.fallback = "strict")
  expect_equal(gpuSvd(large, 2, TRUE)$d, c(50, 40), tolerance = 1e-3)
})

test_that("prcomp() of a sparse matrix is base R's, with every standard deviation", {
  withr::local_seed(1)
  x <- counts(40, 25)
  dimnames(x) <- list(paste0("cell", 1:40), letters[1:25])
  unsigned <- function(fit) lapply(unclass(fit), function(x) if (is.matrix(x)) abs(x[]) else x)
  for (arguments in list(list(rank. = 3), list(TRUE, FALSE, TRUE, 0.6, 5), list(FALSE), list())) {
    got <- do.call(prcomp, c(list(vclSparseMatrix(x)), arguments))
    expect_equal(unsigned(got), unsigned(do.call(prcomp, c(list(x), arguments))), tolerance = 1e-7)
  }
  got <- prcomp(vclSparseMatrix(t(x)), rank. = 2)
  want <- prcomp(t(x), rank. = 2)
  expect_equal(abs(got$x[]), abs(want$x), tolerance = 1e-7)
  expect_equal(summary(got)$importance[, 1:9], summary(want)$importance[, 1:9], tolerance = 1e-4)
})

test_that("its small standard deviations are as exact as base R's", {
  withr::local_seed(1)
  for (type in device_types()) {
    epsilon <- epsilon_for(type)
    x <- noisy(60, 12) %*% (epsilon^(0:11 / 12) * qr.Q(qr(noisy(12, 12))))
    if (type == "float") x <- as_float(x)
    for (x in list(x, t(x), cbind(x, 0, x[, 1]))) {
      want <- prcomp(x)$sdev
      got <- prcomp(vclSparseMatrix(x, type), rank. = 1)$sdev
      expect_lt(max(abs(got - want) / (sqrt(epsilon) * want + 20 * epsilon * want[1])), 1)
    }
  }
})

test_that("gpuSvd() works beyond the budget, warns if it stops early, and refuses bad input", {
  withr::local_seed(1)
  x <- noisy(200, 100)
  expect_warning(gpuSvd(x, 2, maxit = 2), "did not converge", class = "gpumat_warning")
  expect_error(gpuSvd(x, 101), class = "gpumat_argument_error")
  expect_error(gpuSvd(x[0, ], 1), class = "gpumat_argument_error")
  expect_error(gpuSvd(x, 1, center = 1:2), class = "gpumat_shape_error")
  expect_error(gpuSvd(replace(x, 1, NA), 1), class = "gpumat_numeric_error")
  expect_error(gpuSvd(cbind(x, 1), 1, TRUE, TRUE), "constant", class = "gpumat_numeric_error")
  local_budget(2e4)
  expect_triplets(volcano, 2, real_type(), TRUE)
})

test_that("a large, tall matrix starts from its cross product, and is as accurate", {
  skip_without_double()
  withr::local_seed(1)
  x <- matrix(rpois(2^22, 0.2), ncol = 64) %*% diag(1 + 1:64 / 8)
  want <- svd(scale(x, scale = FALSE), 0, 3)
  for (data in list(vclMatrix(x), vclSparseMatrix(x))) {
    found <- gpuSvd(data, 3, center = TRUE)
    expect_identical(found$iterations, 1L)
    expect_equal(found$d, want$d[1:3], tolerance = 1e-12)
    expect_equal(abs(found$v[]), abs(want$v), tolerance = 1e-9)
  }
  # The cross product cannot tell the small values apart.
  graded <- sweep(x, 2, c(1, 1e-9 / 1:63), "*")
  expect_equal(gpuSvd(vclMatrix(graded), 2, tol = 1e-13)$d[2] / svd(graded, 0, 0)$d[2], 1,
    tolerance = 1e-4
  )
})
