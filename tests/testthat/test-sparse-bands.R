# Sparse matrices that are larger than the budget, or than 32-bit counts.
skip_without_device()
skip_on_cran()
skip_if_not_installed("Matrix")
withr::local_seed(22)

a <- patchy(400, 150, 0.45)
a[7, ] <- a[, 9] <- 0
a[, 3] <- 100 + 1:400 %% 3
dimnames(a) <- list(paste0("r", 1:400), paste0("c", 1:150))
n <- replace(a, c(5, 30001), NA)
early <- vclSparseMatrix(a)

test_that("a budget of a fraction of the matrix is kept, and the host does none of the work", {
  withr::local_options(gpumat.fallback = "strict")
  whole_bytes <- count_entries(early) * (4 + real_bytes())
  gc()
  old <- gpuMemoryLimit(whole_bytes / 2)
  withr::defer(gpuMemoryLimit(old))
  dense <- whole(150, 24)
  for (x in list(vclSparseMatrix(a), early)) {
    expect_same(x %*% dense, a %*% dense)
    expect_equal(colSums(abs(x) / 1:400)[], colSums(abs(a) / 1:400), tolerance = 1e-5)
  }
  expect_lte(gpuMemory()$peak, gpuMemory()$budget)
})

local_bands(2^14)

test_that("it is cut by its entries, and comes back as it was", {
  skewed <- as_csc(rbind(a[1:50, ] * 0, a))
  x <- vclSparseMatrix(skewed)
  sizes <- lengths(entry_vectors(x))
  expect_gt(length(sizes), 2)
  expect_lt(max(sizes) - min(sizes), 3 * ncol(a))
  expect_identical(as(x, "CsparseMatrix"), skewed)
  expect_output(print(x), sprintf("with %d entries in %d bands", sum(a != 0), length(sizes)))
  expect_same(t(unserialize(serialize(x, NULL))), t(as.matrix(skewed)))
  damaged <- `attr<-`(x, "bands", x@bands[-1])
  expect_error(rowSums(damaged), "malformed", class = "gpumat_format_error")
  twice <- rbind(x, x)
  gpuRelease(x)
  expect_error(sum(x), class = "gpumat_released_error")
  expect_equal(sum(twice), 2 * sum(a))
})

test_that("the device turns the columns of a large matrix into rows", {
  usual <- least_entries_to_turn
  withr::defer(utils::assignInNamespace("least_entries_to_turn", usual, "gpumat"))
  utils::assignInNamespace("least_entries_to_turn", 1, "gpumat")
  for (source in list(as_csc(n), as_csc(n[1:9, ]), as_csc(a > 0))) {
    costs <- profile_costs(x <- vclSparseMatrix(source))
    expect_true("transpose" %in% costs$op)
    expect_identical(as(x, "CsparseMatrix"), source)
  }
})

test_that("all the work goes band by band, without the host", {
  withr::local_options(gpumat.fallback = "strict")
  data <- list(
    S = as_csc(a), N = as_csc(n), U = as_csc(patchy(400, 150, 0.02)), D = whole(150, 3),
    e = whole(400, 2), v = 1:400 + 0, w = 1:150 + 0, rows = sample(400, 500, TRUE)
  )
  expect_lines_like_matrix(data, types = real_type(), {
    list(S %*% D, S %*% w, v %*% N, crossprod(S, e), crossprod(e, S), crossprod(S, v), t(e) %*% S)
    list(tcrossprod(S, t(D)), tcrossprod(t(D), S), crossprod(U, S), S %*% t(U), t(U) %*% S, t(N))
    list(S * 2, log1p(abs(N)), S / v, S + U, U - S, S * U, S > 1, is.na(N), S - N)
    list(rowSums(N), colSums(S), colMeans(N, na.rm = TRUE), rowMeans(S), colSums(S > 0))
    list(sum(S), range(N, na.rm = TRUE), mean(S), anyNA(N), anyNA(S), diag(S), which(S > 100))
    list(S[rows, ], N[-3, 150:20], S[100:300, ], S[0, ], S[, 3], S[399, ], S[rows, 5], S[S > 100])
    list(cbind(S, U, N), rbind(U, S, 1), replace(S, S > 2, 2), `diag<-`(S, value = w), drop0(S - N))
    list(Matrix::triu(S, -200), drop0(S, 1))
  })
})

test_that("so do statistics, also of a matrix that was made under a larger budget", {
  skip_if_not_installed("matrixStats")
  withr::local_options(gpumat.fallback = "strict")
  lines <- alist(
    colVars(x), rowSds(x), colMaxs(x), rowMins(x), colMedians(x), sd(x), c(crossprod(x, 1:400)),
    rowQuantiles(x, probs = 0.9), rowsum(x, 1:400 %% 3), sweep(x, 2, 1:150, "/")[, 4],
    rowRanks(x, ties.method = "average")[, 1:3]
  )
  for (x in list(vclSparseMatrix(a), early)) {
    for (line in if (is_banded(x)) lines else lines[c(1, 5, 10)]) {
      want <- eval(line, list(x = a))
      got <- to_base(eval(line, list(x = x)))
      expect_equal(c(unname(got)), c(unname(want)), tolerance = 1e-5, info = deparse1(line))
    }
  }
})

test_that("so do the leading components", {
  local_bands(2^12)
  tall <- patchy(600, 10, 0.8)
  tall[, 1] <- tall[, 1] * 9 + 50
  x <- vclSparseMatrix(tall)
  expect_true(is_banded(x))
  want <- prcomp(tall, rank. = 2)
  withr::local_options(gpumat.fallback = if (has_double()) "error" else "allow")
  expect_equal(gpuSvd(x, 1, center = TRUE)$d, want$sdev[1] * sqrt(599), tolerance = 1e-4)
  expect_equal(prcomp(x, rank. = 1)$sdev, want$sdev, tolerance = 1e-4)
})

test_that("the solvers take it in one piece", {
  local_bands(2^12)
  system <- laplacian(42) + Matrix::Diagonal(42^2)
  x <- vclSparseMatrix(system)
  expect_true(is_banded(x))
  b <- rep(1, nrow(x))
  expect_equal(solve(x, b), as.vector(Matrix::solve(system, b)), tolerance = 1e-4)
})

test_that("entries are counted past 2^31", {
  local_bands(2^23)
  side <- 2^11
  rows <- list(
    starts = 0:side * side, columns = rep(seq_len(side) - 1L, side), values = rep(TRUE, side^2),
    Dim = c(side, side)
  )
  # The copies share their memory.
  x <- do.call(rbind, rep(list(place_rows(rows, "logical", currentContext())), 513))
  expect_identical(count_entries(x), 2^31 + 2^22)
  expect_output(print(x), "with 2151677952 entries")
  expect_identical(x[nrow(x), ], rep(TRUE, side))
  expect_identical(sum(x[nrow(x) - 0:2, 2:3]), 6L)
  expect_error(as(x, "CsparseMatrix"), "2151677952", class = "gpumat_shape_error")
})

test_that("work on the columns of bands keeps no transposes", {
  local_budget(2^21)
  m <- Matrix::rsparsematrix(4000, 200, 0.5)
  s <- vclSparseMatrix(m)
  held <- function() used_after_gc() + gpuMemory()$spilled
  before <- held()
  expect_equal(colVars(s), apply(as.matrix(m), 2, var), tolerance = 1e-5)
  expect_lt(held() - before, 2^19)
})

test_that("a large matrix whose slots were spoilt is refused", {
  count <- least_entries_to_turn
  good <- new("dgRMatrix",
    p = c(0L, as.integer(count)), j = seq_len(count) - 1L, x = double(count),
    Dim = c(1L, as.integer(count))
  )
  spoilt <- list(
    j = rev(good@j), j = good@j + 1L, j = good@j[-1], p = c(0L, NA), p = c(1L, good@p[2]),
    p = good@p[c(1, 2, 2)], x = c(good@x, 1), Dimnames = list(NULL, "a")
  )
  for (i in seq_along(spoilt)) {
    bad <- `attr<-`(good, names(spoilt)[i], spoilt[[i]])
    expect_error(vclSparseMatrix(bad), class = "gpumat_format_error")
  }
  expect_identical(count_entries(vclSparseMatrix(good)), count)
})
