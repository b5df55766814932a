# Editing, joining, grouping and ordering a sparse matrix, all on the device.
skip_without_device()
skip_on_cran()
skip_if_not_installed("Matrix")
withr::local_seed(21)
local_poison()

a <- `dimnames<-`(patchy(9, 7, 0.5), list(letters[1:9], LETTERS[1:7]))
a[4, ] <- a[, 5] <- 0
a[, 2] <- c(3, 3, -1, 1, 2, 2, 2, -1, 4)
n <- replace(a, c(3, 20, 21), c(NA, NaN, NA))
group <- c("b", "a", "c", "a", "b", "b", "a", "c", "a")

test_that("joins, masks, diagonals and cells are Matrix's, and need no host", {
  withr::local_options(gpumat.fallback = "strict")
  data <- lapply(list(S = a, N = n, U = patchy(9, 2), Z = matrix(0, 9, 7), L = a > 0), as_csc)
  data <- c(data, list(u = data$U, D = whole(9, 3), v = 1:9 + 0, a = a))
  expect_lines_like_matrix(data, types = "float", {
    list(cbind(S, U, N), rbind(S, Z, N), cbind(Z, Z), cbind(L, L), rbind(L, S), cbind(S, u))
    list(cbind(D, S), cbind(S, one = 1), rbind(0, S), cbind(U, v), cbind(S, U[, 0]))
    list(replace(S, S > 1, 1), replace(S, S < 0, 0), replace(N, is.na(N), 0), replace(Z, L, 5))
    list(replace(S, a > 1, 7)[, 1], replace(L, S > 1, FALSE), replace(S, Z > 0, 1))
    list(`diag<-`(S, value = 0), `diag<-`(N, value = 1:7), `diag<-`(t(Z), value = 2))
    list(`diag<-`(L, value = TRUE), `diag<-`(S, value = c(0, NA, 1:5)))
    list(drop0(S - N), drop0(S, 1), drop0(Z))
    list(S[2, ], N[, 3], L[, 1], S[c(3, 1), 2], S[4, 5], S[c(1, 63, 10)], S[S > 1])
    list(S[cbind(1:2, 2)], S[3:6, ], S[c(2, 2, 9), ], Z[2, ], S[1, 0])
  })
  x <- vclSparseMatrix(a)
  expect_identical(count_entries(drop0(x - x)), 0)
  expect_false(is_banded(rbind(x[0, ], x)))
  expect_identical(count_entries(replace(x, x < 0, 0)), sum(a > 0) + 0)
  expect_identical(drop0(as_csc(a), 1), Matrix::drop0(as_csc(a), 1))
  expect_error(cbind(x, t(x)), "9, 7", class = "gpumat_shape_error")
  expect_error(diag(x) <- 1:2, class = "gpumat_shape_error")
})

test_that("a row or a column takes one launch", {
  cpp_poison_blocks(FALSE)
  x <- vclSparseMatrix(a)
  for (code in alist(x[2, ], x[, 3], x["a", "B"])) {
    expect_identical(cost(profile_costs(eval(code)), "kernel"), 1)
  }
})

test_that("sweep() fills only the lines whose zeros change", {
  x <- vclSparseMatrix(a)
  for (margin in 1:2) {
    totals <- apply(abs(a), margin, sum)
    for (case in list(list(totals + 1, "/"), list(totals, `/`), list(c(NA, totals[-1]), "*"))) {
      costs <- profile_costs(got <- sweep(x, margin, case[[1]], case[[2]]))
      want <- sweep(a, margin, case[[1]], case[[2]])
      expect_equal(as.matrix(got), want, tolerance = tolerance_for(real_type()))
      expect_identical(count_entries(got), sum(want != 0 | is.na(want)) + 0)
      expect_identical(cost(costs, "host"), 0)
    }
  }
})

test_that("assignment skips the cells of missing subscripts", {
  mask <- replace(a > 1, 2:3, NA)
  for (i in list(NA, c(mask), mask, vclVector(c(mask)), c(2, NA), cbind(c(1, NA), 2:3))) {
    expect_equal(as.matrix(replace(vclSparseMatrix(a), i, 7)), replace(a, i[], 7))
  }
  x <- vclSparseMatrix(a)
  expect_error(x[c(mask)] <- 1:2, class = "gpumat_subscript_error")
  x[c(2, NA), ] <- 7
  x[integer(), ] <- 8
  x[1, NA] <- 9
  expect_equal(as.matrix(x), `[<-`(a, 2, , 7))
})

test_that("a single subscript picks base R's cells, and NA past the end", {
  x <- vclSparseMatrix(a)
  for (i in list(99, c(10, 0, 73, NA), -(1:60), c(TRUE, NA, FALSE), rep(TRUE, 70), NULL, "a")) {
    expect_equal(x[i], unname(a[i]))
  }
})

test_that("a zero makes a product 0, however large the finite entries are", {
  for (type in device_types()) {
    x <- vclSparseMatrix(rbind(c(rep(1e30, 12), 0), c(Inf, 1:11, 0), 2), type = type)
    expect_identical(apply(x, 1, prod), c(0, NaN, 2^13))
    expect_identical(apply(t(x), 2, prod, na.rm = TRUE), c(0, NaN, 2^13))
    expect_identical(c(prod(x[-2, ]), prod(x), prod(x[3, , drop = FALSE])), c(0, NaN, 2^13))
  }
})

test_that("groups, apply() and order statistics are those of the dense matrix", {
  skip_if_not_installed("matrixStats")
  data <- list(
    M = a, N = n, Z = a * 0, group = group,
    s = function(x) if (isS4(x)) vclSparseMatrix(x) else x
  )
  statistics <- c(outer(c("row", "col"), c("Medians", "Mads", "Quantiles", "IQRs"), paste0))
  lines <- calls_of(
    statistics, f(s(M), useNames = TRUE), f(s(N), useNames = TRUE), f(s(Z), useNames = TRUE),
    f(s(N), rows = 2:5, na.rm = TRUE, useNames = TRUE)
  )
  expect_lines_like_base(data, lines = lines, in_families = "vcl")
  expect_lines_like_base(data, in_families = "vcl", {
    list(rowsum(s(M), group), rowsum(s(N), group, FALSE), rowsum(s(N), 9:1 %/% 2, na.rm = TRUE))
    lapply(c(sum, mean, min, prod, var, median, mad, quantile), function(f) apply(s(M), 1, f))
    lapply(c(sum, max, sd, median), function(f) apply(s(N), 2, f, na.rm = TRUE))
    list(apply(s(M) > 0, 1, any), apply(s(M) != 0, 2, all), apply(s(M) > 0, 2, sum))
    list(apply(s(N), 2, median), apply(s(M), 2, quantile, 0.3), apply(s(M), 1, quantile, type = 1))
    lapply(c("average", "min", "max", "dense"), function(ties) {
      list(rowRanks(s(N), ties.method = ties, useNames = TRUE),
        colRanks(s(M) - s(M * (M > 2)), ties.method = ties, useNames = TRUE),
        colRanks(s(Z), ties.method = ties, preserveShape = TRUE, useNames = FALSE))
    })
  })
})

test_that("ranks from the zeros' stay sparse, and give Wilcoxon's test", {
  counts <- abs(patchy(60, 8, 0.6))
  is_case <- runif(60) < 0.4
  x <- vclSparseMatrix(counts)
  ranks <- colRanks(x, ties.method = "average", preserveShape = TRUE, fromZero = TRUE)
  expect_identical(count_entries(ranks), sum(counts != 0) + 0)
  excess <- as.matrix(rowsum(ranks, is_case))["TRUE", ] - sum(is_case) * colMeans(ranks)
  z <- excess / sqrt(sum(is_case) * sum(!is_case) / 60 * colVars(ranks))
  want <- apply(counts, 2, function(v) {
    wilcox.test(v[is_case], v[!is_case], exact = FALSE, correct = FALSE)$p.value
  })
  expect_equal(2 * pnorm(-abs(z)), want, tolerance = 100 * tolerance_for(real_type()))
  expect_error(colRanks(x, ties.method = "first", fromZero = TRUE), class = "gpumat_argument_error")
})

test_that("summary() gives Matrix's triplets", {
  want <- Matrix::summary(as_csc(n))
  expect_identical(summary(vclSparseMatrix(n)), want)
  expect_identical(Matrix::summary(vclSparseMatrix(n)), want)
})

test_that("a list is joined the one way that its matrices allow", {
  x <- vclSparseMatrix(list(as_csc(a[, 1:3]), a[, 4:5], vclSparseMatrix(a[, 6:7] > 0)))
  expect_same(x, cbind(a[, 1:5], a[, 6:7] > 0))
  expect_same(vclSparseMatrix(list(a[1:3, ], a[4:6, ]), "float"), a[1:6, ])
  expect_same(vclSparseMatrix(list(a, a), bind = "rbind"), rbind(a, a))
  expect_error(vclSparseMatrix(list(a, a)), "bind", class = "gpumat_argument_error")
  expect_error(vclSparseMatrix(list(a, a[9:1, ]), bind = "cbind"), class = "gpumat_shape_error")
  expect_error(vclSparseMatrix(list(a, 1)), class = "gpumat_type_error")
  expect_error(vclSparseMatrix(list()), class = "gpumat_type_error")
  part <- vclSparseMatrix(a)
  whole <- rbind(part)
  gpuRelease(part)
  expect_same(whole, a)
})
