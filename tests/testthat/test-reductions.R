skip_without_device()
skip_on_cran()

test_that("summaries agree for every type, with and without missing values", {
  lines <- calls_of(
    c(getGroupMembers("Summary"), "mean"), f(X), f(N[, 1:1, drop = FALSE]), f(N[, 2:3]), f(I), f(L),
    f(Z), f(N, na.rm = TRUE), f(I, na.rm = TRUE), f(L, na.rm = TRUE), f(w(NA_real_), na.rm = TRUE),
    f(w(integer())), f(w(c(Inf, -Inf, NA)), na.rm = TRUE), f(t(X))
  )
  expect_lines_like_base(
    samples(), lines = lines, in_families = "vcl", types = c("double", "float")
  )
  lines <- calls_of(
    c("sum", "max", "range"), f(X, V, 100), f(0, X), f(x, I, NA, na.rm = TRUE), f(J, L)
  )
  expect_lines_like_base(samples(), lines = lines)
  expect_lines_like_base(samples(), {
    range(N / 0, X, finite = TRUE)
    list(mean(X, trim = 0.2), mean(J, 0.49), via_host(mean(N, 0.2, na.rm = TRUE)))
    anyNA(N)
    anyNA(J)
    anyNA(E)
  })
})

test_that("doubles have their whole range and precision", {
  skip_without_double()
  expect_lines_like_base(samples(), {
    list(sum(w(rep(.Machine$integer.max, 3))), prod(w(c(1e200, 1e200, 1e-300))))
    list(norm(X * 1e200, "F"), rowSums(I), colSums(I))
  })
  expect_equal(norm(vclMatrix(c(3, 4) * 1e-200), "F") * 1e200, 5)
  expect_identical(sum(vclVector(c(1e100, 1, -1e100))), 1)
  set.seed(3)
  a <- eighths(1001, 2)
  expect_equal(colVars(vclMatrix(a + 1e14))[], apply(a, 2, var), tolerance = 1e-12)
})

test_that("other packages' S4 numbers are summarised as before", {
  number <- methods::setClass("number", contains = "numeric", where = environment())
  expect_identical(c(max(number(1:3)), sum(1, number(c(1, NA)), na.rm = TRUE)), c(3, 2))
})

test_that("positions, norms and running values agree", {
  expect_lines_like_base(samples(), on_host = "norm\\(E", lines = c(
    calls_of(c("which.max", "which.min"), f(X), f(t(X)), f(V), f(N), f(L), f(Z), f(w(NA_real_))),
    calls_of("which", f(L), f(V > 0), f(Y > 0, arr.ind = TRUE), f(t(X) > 9), f(E > 0), f(X)),
    calls_of("max.col", f(round(X), "first"), f(round(X), "last"), f(N + x / 100), f(E, "first")),
    calls_of("norm", f(X), f(I, "M"), f(J, "I"), f(X, "f"), f(X, "2"), f(E), f(X, "?"), f(U)),
    calls_of("norm", f(X * 1e30, "F"), f(X * 0, "F")),
    calls_of(
      c("cumsum", "cumprod", "cummax", "cummin"), f(V), f(t(X)), f(J), f(L), f(Z), f(w(c(9:-9, NA)))
    ),
    quote(cumsum(w(c(.Machine$integer.max, 1L, -5L))))
  ))
  set.seed(1)
  expect_setequal(max.col(vclMatrix(rep(c(1, 0, 1), each = 50), 50)), c(1, 3))
})

test_that("rows and columns agree", {
  sums <- c("rowSums", "colSums", "rowMeans", "colMeans")
  expect_lines_like_base(samples(), lines = c(
    calls_of(
      sums, f(Y), f(t(Y)), f(N), f(N, na.rm = TRUE), f(L, TRUE), f(E), f(V), f(X, dims = 2)
    ),
    calls_of(c("rowMeans", "colMeans"), f(I)),
    calls_of("rowsum", f(Y, c(2, 1, 2, 3, 1)), f(I, c("b", "a", "b", "a", "c"), FALSE), f(X, 1:2)),
    calls_of("rowsum", f(N, factor(c(1, 1, 2, 2, NA)), na.rm = TRUE), f(V, V > 0))
  ))
})

test_that("apply() takes the device path for the functions that it knows", {
  withr::local_options(gpumat.fallback = "error")
  lines <- lapply(c("sum", "prod", "mean", "min", "max", "var", "sd"), function(name) {
    bquote(list(
      apply(Y, 1, .(as.name(name))), apply(I, 2, .(name)), apply(N, 2, .(name), na.rm = TRUE)
    ))
  })
  expect_lines_like_base(samples(), lines = c(lines, alist(apply(L, 1, any), apply(L, 2, all))))
  expect_identical(apply(vclMatrix(1, 2, 2), 2, stats::sd), c(0, 0))
})

test_that("the functions named after matrixStats' agree with it", {
  skip_if_not_installed("matrixStats")
  names <- c(outer(c("row", "col"), names(line_statistics), paste0))
  expect_lines_like_base(samples(), in_families = "vcl", lines = calls_of(
    names, f(X), f(N, na.rm = TRUE), f(X, 2:4, -1), f(Y, useNames = TRUE), f(t(X))
  ))
  expect_lines_like_base(samples(), {
    colMins(E)
    rowMaxs(N * NA, na.rm = TRUE)
    rowMins(J)
    colVars(X[1, , drop = FALSE])
    colVars(X, center = colMeans(X))
  })
})

test_that("every way of sharing out the work gives the same sums", {
  set.seed(2)
  for (shape in list(c(1, 1), c(70001, 1), c(3, 20011), c(20011, 3), c(257, 129), c(2, 2))) {
    expect_lines_like_base(list(A = whole(shape[1], shape[2])), in_families = "vcl", {
      list(sum(A), rowSums(A), colSums(A), which.max(A), cumsum(A), which(A > 2))
      rowsum(A, seq_len(nrow(A)) %% 3)
    })
  }
})

test_that("many short columns reduce like any others", {
  for (rows in c(1, 8, 13, 32)) {
    data <- list(A = replace(whole(rows, 2100), 5, NA), V = whole(rows, 1)[, 1])
    expect_lines_like_base(data, in_families = "vcl", {
      list(colSums(A), colMeans(A * V, na.rm = TRUE), max.col(t(A), "last"))
    })
  }
})

test_that("sums are compensated, variances do not cancel, and results repeat", {
  x <- vclVector(c(2^24, rep(1, 1e5)), type = "float")
  expect_identical(sum(x), 2^24 + 1e5)
  set.seed(3)
  a <- eighths(1001, 2)
  expect_equal(colVars(vclMatrix(a + 1e6, type = "float"))[], apply(a, 2, var), tolerance = 1e-5)
  y <- vclMatrix(noisy(3000, 50), type = "float")
  expect_length(unique(replicate(5, list(sum(y), colSums(y)[], rowSums(y)[]), FALSE)), 1)
})

test_that("Matrix and matrixStats may be attached before or after us", {
  skip_if_not_installed("Matrix")
  skip_if_not_installed("matrixStats")
  skip_if_not_installed("callr")
  use <- function(order) {
    for (package in order) suppressMessages(library(package, character.only = TRUE))
    x <- vclMatrix(c(1, 2, 3, 4), 2)
    sparse <- Matrix::Matrix(c(1, 0, 0, 4), 2, sparse = TRUE)
    c(
      colSums(x)[], rowMins(x)[], diag(x)[], which(x > 3), norm(x, "M"), drop(crossprod(x))[1],
      colSums(sparse), diag(sparse), rowMins(x[]), t(x)[2], mean(x), head(x, 1)[]
    )
  }
  for (order in list(c("gpumat", "Matrix", "matrixStats"), c("matrixStats", "Matrix", "gpumat"))) {
    expect_equal(
      callr::r(use, list(order)), c(3, 7, 1, 2, 1, 4, 4, 4, 5, 1, 4, 1, 4, 1, 2, 3, 2.5, 1, 3)
    )
  }
})
