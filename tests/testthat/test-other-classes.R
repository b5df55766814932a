# The classes and solvers of Matrix, irlba and RSpectra beside ours.
skip_without_device()
skip_on_cran()
skip_if_not_installed("Matrix")
withr::local_seed(5)

m <- matrix(c(4, 0, 2, 1, 5, 0, 0, 3, 9), 3)
ours <- list(vclMatrix(m), gpuMatrix(m), vclSparseMatrix(m))
theirs <- list(
  Matrix::Matrix(m + 1), Matrix::Matrix(crossprod(m), sparse = FALSE), Matrix::Diagonal(3),
  Matrix::Diagonal(3, 2:4), Matrix::Matrix(m, sparse = TRUE), Matrix::triu(Matrix::Matrix(m + 1)),
  as(Matrix::Matrix(m, sparse = TRUE), "TsparseMatrix"), Matrix::Matrix(m > 0, sparse = TRUE)
)

test_that("Matrix's classes mix with ours on either side", {
  for (x in ours) {
    for (y in theirs) {
      for (name in c("+", "*", ">", "&", "%*%", "crossprod", "tcrossprod", "solve")) {
        f <- get(name)
        info <- paste(class(x), name, class(y))
        expect_silent(got <- list(f(x, y), f(y, x)))
        expect_true(all(vapply(lapply(got, values_of), is_device, NA)), info = info)
        want <- list(f(m, as.matrix(y)), f(as.matrix(y), m))
        expect_equal(lapply(got, as.matrix), want, ignore_attr = "dimnames", info = info)
      }
    }
  }
})

test_that("Matrix's own generics take ours, and so do its factorisations and conversions", {
  factor <- Matrix::Cholesky(Matrix::Matrix(crossprod(m), sparse = TRUE))
  for (x in ours) {
    expect_equal(as.matrix(Matrix::solve(theirs[[1L]], x)), solve(m + 1, m))
    expect_equal(as.matrix(solve(factor, x)), solve(crossprod(m), m))
    expect_same(Matrix::colSums(x), colSums(m))
    for (class in c("dgCMatrix", "dgRMatrix", "dgeMatrix", "CsparseMatrix")) {
      expect_s4_class(as(x, class), class)
      expect_equal(as.matrix(as(x, class)), m, ignore_attr = "dimnames")
    }
  }
})

test_that("Matrix() names the way to convert, where it would make one column", {
  for (x in ours) {
    expect_error(Matrix::Matrix(x), 'as(x, "Matrix")', fixed = TRUE, class = "gpumat_type_error")
    expect_equal(as.matrix(as(x, "Matrix")), m, ignore_attr = "dimnames")
  }
  expect_equal(as.matrix(Matrix::Matrix(vclVector(m), 3, 3)), m, ignore_attr = "dimnames")
})

test_that("the profile names a call that came through another package's generic", {
  x <- vclMatrix(diag(200))
  profile <- gpuProfile(eval(quote(Matrix::rowSums(x)), list(x = x), globalenv()))
  expect_identical(profile$call[profile$phase == "download"], "Matrix::rowSums(x)")
})

test_that("either package may be attached first", {
  for (order in list(c("Matrix", "gpumat"), c("gpumat", "Matrix"))) {
    expect_identical(callr::r(args = list(order), function(order) {
      for (package in order) library(package, character.only = TRUE)
      options(gpumat.fallback = "strict")
      classes <- function(x) c(class(colSums(x)), class(crossprod(x)), class(solve(x)))
      c(classes(vclMatrix(diag(2), type = "float")), classes(Diagonal(2)))
    }), c("numeric", "fvclMatrix", "fvclMatrix", "numeric", "ddiMatrix", "ddiMatrix"))
  }
})

a <- noisy(300, 200) * (noisy(300, 200) > 1)

# The value of `code`, which must multiply on the device and never read all of its matrix.
by_products <- function(code) {
  withr::local_options(gpumat.fallback = "strict")
  expect_gt(cost(profile_costs(value <- code), "kernel"), 10)
  value
}

test_that("irlba multiplies dense and sparse matrices on the device", {
  skip_if_not_installed("irlba")
  # Version 2.4 fails on its own defaults before R 4.4.
  irlba <- function(...) {
    is_new <- packageVersion("irlba") >= "2.4"
    if (is_new) irlba::irlba(..., scale = FALSE, shift = FALSE) else irlba::irlba(...)
  }
  for (x in list(vclMatrix(a), gpuMatrix(a), vclSparseMatrix(a))) {
    expect_equal(by_products(irlba(x, 2, tol = 1e-10))$d, svd(a)$d[1:2])
    centred <- by_products(irlba(x, 2, center = TRUE, tol = 1e-10))
    expect_equal(abs(centred$v), abs(svd(scale(a, scale = FALSE), 0, 2)$v), tolerance = 1e-5)
  }
  expect_error(irlba(vclMatrix(replace(a, 5, NA)), 2))
})

test_that("so does RSpectra", {
  skip_if_not_installed("RSpectra")
  square <- a[1:200, ]
  for (make in list(vclMatrix, vclSparseMatrix)) {
    for (opts in list(list(), list(center = TRUE, scale = TRUE))) {
      got <- by_products(RSpectra::svds(make(a), 2, opts = opts))
      expect_equal(got$d, RSpectra::svds(a, 2, opts = opts)$d)
    }
    for (x in list(square, crossprod(a))) {
      expect_equal(by_products(RSpectra::eigs(make(x), 1))$values, RSpectra::eigs(x, 1)$values)
    }
    for (sigma in list(NULL, 0.5)) {
      want <- RSpectra::eigs_sym(square, 2, sigma = sigma)$values
      expect_equal(RSpectra::eigs_sym(make(square), 2, sigma = sigma)$values, want)
    }
    expect_equal(RSpectra::svds(make(a, type = "float"), 1)$d, svd(a)$d[1], tolerance = 1e-4)
  }
})
