# An argument is honoured or refused, and input is read as its owner meant it.
skip_without_device()
skip_on_cran()
withr::local_seed(6)

test_that("`center` follows `rows` and `cols`, and must have a length that fits", {
  a <- labelled(eighths(6, 5) + 10 * 1:6)
  for (x in list(vclMatrix(a), vclSparseMatrix(a))) {
    want <- apply(a, 1, var)[5:6]
    for (center in list(rowMeans(a), rowMeans(x), rowMeans(a)[5:6])) {
      expect_equal(rowVars(x, rows = 5:6, center = center)[], want, tolerance = 1e-5)
    }
    found <- colSds(x, cols = -1, center = colMeans(a))
    expect_equal(found[], apply(a, 2, sd)[-1], tolerance = 1e-5)
    expect_error(rowVars(x, center = 1:2), "2 values.*6 rows", class = "gpumat_shape_error")
    expect_error(colSds(x, cols = 1:2, center = 1:3), class = "gpumat_shape_error")
  }
})

test_that("an argument that a method would ignore is refused", {
  x <- vclMatrix(diag(2))
  calls <- alist(
    colSums(x, remove = TRUE), rowMeans(x, dims = 2), crossprod(x, boolArith = TRUE),
    norm(x, "F", 2), rowMins(x, center = 1), colProds(x, method = "expSumLog"),
    rowVars(x, dim. = c(1, 4)), diag(x, 3), solve(vclSparseMatrix(x), 1:2, sparse = TRUE)
  )
  dense_calls <- alist(
    svd(x, k = 1), chol2inv(x, pivot = TRUE), backsolve(x, 1:2, lower = TRUE), deepcopy(x, TRUE),
    qr.R(qr(x), pivot = TRUE), as.vclVector(x, ctx_id = 1, shared = TRUE)
  )
  for (code in c(calls, dense_calls)) {
    expect_error(eval(code), class = "gpumat_argument_error", info = deparse1(code))
  }
  x <- vclSparseMatrix(x)
  for (code in calls) {
    expect_error(eval(code), class = "gpumat_argument_error", info = deparse1(code))
  }
})

test_that("`trim` and `exact` are honoured", {
  m <- eighths(7, 3) * (eighths(7, 3) > 0)
  for (trim in c(0, 0.1, 0.25, 0.4, 0.5, 2)) {
    for (x in list(m, m[-1, ], m + 9, replace(m, 2, NA))) {
      for (na.rm in c(TRUE, FALSE)) {
        got <- mean(vclSparseMatrix(x), trim = trim, na.rm = na.rm)
        expect_equal(got, mean(x, trim = trim, na.rm = na.rm), tolerance = 1e-6)
      }
    }
  }
  expect_identical(vclVector(c(alpha = 1L))[["a", exact = FALSE]], 1L)
})

test_that("what data.table writes by reference changes no object and no pending result", {
  skip_if_not_installed("data.table")
  for (length in c(3, 1e5)) {
    d <- data.table::data.table(a = length:1 + 0)
    want <- d$a + 0
    made <- list(
      vclVector(1, length) * d$a, pmax(gpuVector(0), d$a), gpuVector(d$a), gpuMatrix(d$a)
    )
    sum(made[[3L]])
    data.table::set(d, 1L, "a", -1)
    data.table::setkeyv(d, "a")
    for (x in made) expect_identical(list(as.vector(x), as.vector(x + 0)), list(want, want))
  }
})

test_that("permute() parts no rows from their names", {
  x <- vclMatrix(1:4, 2, dimnames = list(c("a", "b"), NULL))
  same <- x
  renamed <- `colnames<-`(x, c("u", "v"))
  permute(x, 1, 2:1)
  for (y in list(x, same, renamed)) expect_identical(unname(y["a", ]), c(1L, 3L))
  expect_identical(rownames(same), c("b", "a"))
})

test_that("integer64 is read as its numbers, without bit64", {
  skip_if(isNamespaceLoaded("bit64"))
  words <- c(5L, 0L, -3L, -1L, 0L, 256L, 0L, NA)
  x <- structure(readBin(writeBin(words, raw()), double(), 4L), class = "integer64")
  want <- c(5, -3, 2^40, NA)
  frame <- structure(list(a = x, b = 1:4), class = "data.frame", row.names = 1:4)
  expect_same(vclVector(x), want)
  expect_identical(vclMatrix(frame)[, "a"], stats::setNames(want, rownames(as.matrix(frame["b"]))))
  expect_same(vclVector(0, 4) + x, want)
  expect_same(replace(vclVector(0, 4), 1:4, x), want)
})

test_that("an absurd length is our memory error", {
  x <- vclVector(1:2)
  calls <- alist(
    vclVector(1:2, 2^45), gpuVector(0, 2^45), vclMatrix(1:2, 2^30, 2^20), rep(x, length.out = 2^45),
    `length<-`(x, 2^45), vclRandom(2^30, 2^20), identity_matrix(2^26), diag(x, 2^26)
  )
  for (code in calls) expect_error(eval(code), class = "gpumat_memory_error", info = deparse1(code))
})
