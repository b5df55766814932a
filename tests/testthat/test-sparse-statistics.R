# Statistics and other functions of sparse matrices, with the dense ones as the right answer.
skip_without_device()
skip_on_cran()
skip_if_not_installed("Matrix")
skip_if_not_installed("matrixStats")
withr::local_seed(9)

m <- labelled(eighths(9, 6) * (eighths(9, 6) > 1))
m[, 2] <- 1000 + 1:9 / 8
m[, 3] <- -1:-9
m[4, ] <- m[, 5] <- 0
data <- list(
  M = m, N = replace(m, c(1, 11), NA), y = eighths(9, 2), Q = diag(3) + 1:9 %% 2, Z = m * 0,
  s = function(x) if (isS4(x)) vclSparseMatrix(x) else x
)

test_that("rows and columns agree, and so do the summaries of all the cells", {
  statistics <- c(outer(c("row", "col"), names(line_statistics), paste0))
  lines <- calls_of(
    statistics, f(s(M), useNames = TRUE), f(s(N), useNames = FALSE),
    f(s(N), na.rm = TRUE, useNames = FALSE), f(s(Z), rows = 2:3, useNames = FALSE)
  )
  expect_lines_like_base(data, lines = lines, in_families = "vcl")
  expect_lines_like_base(data, in_families = "vcl", {
    list(max(0, s(M)), min(s(M), -20), range(1, s(N), na.rm = TRUE), sd(s(M)), sd(s(N), TRUE))
    lapply(c("O", "I", "F", "M"), norm, x = s(M))
    list(norm(s(M)), as.numeric(s(N)), as.logical(s(M)), as.matrix(pmax(s(M), 0)))
    list(which(s(N) > 1), which(s(M) < 0, arr.ind = TRUE), which(s(Z) > 0))
    list(cov(s(M)), cor(s(M)), var(s(N)), cor(s(M), y), cov(y, s(M)), cor(s(M), s(N)))
    list(cov(s(N), use = "complete"), scale(s(M))[, 1])
  })
})

test_that("long rows are added into their columns without a transpose", {
  skip_without_double()
  wide <- eighths(300, 1100) * (eighths(300, 1100) > 0)
  wide[c(1, 7:40, 300), ] <- wide[, 5] <- 0
  wide[cbind(c(2, 3, 3, 50, 299), c(1, 1, 2, 3, 3))] <- c(NA, 1, NaN, Inf, -Inf)
  expect_lines_like_base(list(W = wide, s = data$s), in_families = "vcl", {
    list(colSums(s(W)), colMeans(s(W), na.rm = TRUE), colSums(s(W) > 1) + 0)
    colSums(s(W[2:4, 1:99]))
  })
  sparse <- vclSparseMatrix(wide[, -(1:3)])
  costs <- profile_costs(variances <- colVars(sparse))
  expect_equal(variances, apply(wide[, -(1:3)], 2, var))
  expect_false("transpose" %in% costs$op)
})

test_that("none of that makes the matrix dense", {
  rows <- 1:3000
  tall <- Matrix::sparseMatrix(rows, rows %% 40 + 1, x = rows %% 7 + 1, dims = c(2e5, 40))
  x <- vclSparseMatrix(tall)
  local_budget(8e6)
  withr::local_options(gpumat.fallback = "strict")
  costs <- profile_costs(list(
    colVars(x), rowMaxs(x), colMins(x), norm(x, "F"), which(x > 6), sd(x), cor(x)
  ))
  expect_lt(max(costs$bytes[costs$op == "to dense" & costs$phase == "kernel"], 0), 1e5)
})

test_that("Matrix's functions of structure agree", {
  for (x in list(vclSparseMatrix(m), vclMatrix(m))) {
    for (k in -1:1) {
      expect_same(Matrix::triu(x, k), m * (col(m) - row(m) >= k))
      expect_same(Matrix::tril(x, k), m * (col(m) - row(m) <= k))
    }
    expect_identical(class(Matrix::band(x, 0, 1)), class(x))
  }
  q <- data$Q
  expect_equal(det(vclSparseMatrix(q)), det(q))
  expect_equal(determinant(vclSparseMatrix(-q), FALSE), determinant(-q, FALSE))
  for (other in list(q, vclMatrix(q), vclSparseMatrix(q))) {
    product <- kronecker(vclSparseMatrix(q), other)
    expect_s4_class(product, "vclSparseMatrix")
    expect_same(product, kronecker(q, q))
  }
})
