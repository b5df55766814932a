# Matrix powers and the exponential.
skip_without_device()
skip_if_not_installed("Matrix")
withr::local_seed(2)
withr::local_options(gpumat.fallback = "strict")

test_that("a power is that many products, wherever the matrix is", {
  a <- labelled(whole(3, 3))
  for (k in 0:5) {
    want <- `dimnames<-`(Reduce(`%*%`, rep(list(a), k), diag(3)), dimnames(a))
    expect_identical(a %^% k, want)
    expect_like_base(function(x) x %^% k, a)
  }
  expect_same(vclMatrix(1:4, 2) %^% 2, matrix(c(7, 10, 15, 22), 2))
  x <- vclMatrix(diag(40))
  products <- function(code) cost(profile_costs(code), "kernel")
  expect_identical(products(x %^% 1024), 10 * products(x %*% x))
  expect_refusals(alist(shape = x[-1, ] %^% 2, argument = x %^% -1, argument = x %^% 0.5))
})

test_that("the exponential is Matrix's", {
  rates <- abs(noisy(6, 6))
  rates <- labelled(rates - diag(rowSums(rates)))
  for (a in list(noisy(9, 9), noisy(4, 4) / 1e3, rates * 5, matrix(0, 2, 2), matrix(-3))) {
    want <- as.matrix(Matrix::expm(a))
    for (type in device_types()) {
      for (make in families) {
        got <- Matrix::expm(make(a, type = type))
        expect_identical(class(got), class(make(a, type = type)))
        expect_equal(got[], want, tolerance = 10 * tolerance_for(type), ignore_attr = "dimnames")
        expect_identical(dimnames(got), dimnames(a))
      }
    }
  }
  expect_equal(Matrix::expm(vclSparseMatrix(diag(1:2)))[], diag(exp(1:2)))
  expect_identical(dim(Matrix::expm(vclMatrix(0, 0, 0))), c(0L, 0L))
  expect_error(Matrix::expm(vclMatrix(NA_real_, 2, 2)), class = "gpumat_numeric_error")
  expect_error(Matrix::expm(vclMatrix(1, 2, 3)), class = "gpumat_shape_error")
})

test_that("a large cell off the diagonal costs the others no digits", {
  skip_without_double()
  got <- Matrix::expm(vclMatrix(rbind(c(1, 1e12), c(0, -1))))[]
  expect_equal(got[-2] / c(exp(1), 1e12 * sinh(1), exp(-1)), rep(1, 3), tolerance = 1e-12)
})

test_that("a compiled power gives the same", {
  expect_lines_replayed(list(Q = eighths(4, 4)), in_families = "vcl", {
    Q %^% 3
  })
})
