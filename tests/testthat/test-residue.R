# What is particular to the residue engine. test-engines.R holds it to what all engines must do.

skip_without_device()
skip_on_cran()
withr::local_seed(5)
withr::local_options(gpumat.engine = "residue")
local_poison()
context <- currentContext()

held_as <- function(x, type) if (type == "float") as_float(x) else x
times <- function(a, b, type) vclMatrix(a, type = type) %*% vclMatrix(b, type = type)
peak_of <- function(code) {
  gc()
  gpuMemoryLimit(gpuMemoryLimit())
  before <- gpuMemory()$used
  force(code)
  gpuMemory()$peak - before
}

# Pairs of operands whose small values matter. `span` is the range of sizes, in bits.
hard_operands <- function(span, m = 131, k = 150, n = 20) {
  grades <- 2^round(seq(0, span, length.out = k))
  log_normal <- function(rows, cols) noisy(rows, cols) * 2^(noisy(rows, cols) * span / 3)
  banded <- function(x) x * (abs(row(x) - col(x)) < 3) * 2^(span * (row(x) == col(x) + 2))
  upper <- upper.tri(matrix(0, m, k), TRUE) * rep(rev(grades), each = m)
  lower <- lower.tri(matrix(0, k, n), TRUE) * grades
  list(
    graded = list(noisy(m, k) * rep(grades, each = m), noisy(k, n) / grades),
    log_normal = list(log_normal(m, k), log_normal(k, n)),
    triangular = list(noisy(m, k) * upper, noisy(k, n) * lower),
    banded = list(banded(noisy(m, k)), banded(noisy(k, n))),
    outliers = list(replace(noisy(m, k), 1:m, 2^span), noisy(k, n) * (1:k > 1))
  )
}

# The worst cell of each pair, as a share of a plain loop's bound.
shares_of_bound <- function(pairs, type) {
  vapply(pairs, function(pair) {
    a <- held_as(pair[[1]], type)
    b <- held_as(pair[[2]], type)
    max(product_errors(times(a, b, type), a, b, type)) / ncol(a)
  }, 0)
}

for (type in device_types()) { # nolint: cyclocomp_linter. It holds whole tests.
  digits <- -log2(unit_roundoff[[type]])

  test_that(paste(type, "cells are within a plain loop's bound, and only the guard sees to it"), {
    for (span in c(2, 6, 12, digits / 2, digits)) {
      expect_lte(max(shares_of_bound(hard_operands(span), type)), 1)
    }
    cpp_guard_residues(FALSE)
    withr::defer(cpp_guard_residues(TRUE))
    expect_gt(min(shares_of_bound(hard_operands(digits), type)), 1)
  })

  test_that(paste(type, "noise has no more error than on the tiled engine, and repeats exactly"), {
    for (k in c(40, 700)) {
      a <- held_as(noisy(70, k), type)
      b <- held_as(noisy(k, 50), type)
      expect_identical(engines_of(got <- times(a, b, type)), "residue")
      expect_same(times(a, b, type), got[])
      tiled <- withr::with_options(list(gpumat.engine = "tiled"), times(a, b, type))
      squares <- function(x) sum(product_errors(x, a, b, type)^2)
      expect_lte(squares(got), squares(tiled))
    }
  })

  test_that(paste(type, "lines of any size are right, to the ends of the range"), {
    most <- if (type == "double") 990 else 120
    for (exponent in round(most * c(0.1, 0.24, 0.45, 0.5, 0.55, 1))) {
      scales <- 2^c(exponent, -exponent, 0)
      for (sizes in list(scales[c(1, 2)], scales[c(2, 1)], scales[c(2, 3)])) {
        pair <- list(noisy(5, 40) * sizes[1] * 2^(0:4), noisy(40, 3) * sizes[2])
        expect_lte(shares_of_bound(list(pair), type), 1)
      }
    }
    large <- whole(4, 4) * 2^most
    expect_identical(is.finite(times(large, diag(2^most, 4), type)[]), large == 0)
  })

  test_that(paste(type, "identity, permutation and diagonal matrices give base R's bits"), {
    permutation <- diag(140)[sample(140), ]
    for (x in list(noisy(140, 140), round(noisy(140, 140) * 1000) / 64)) {
      x <- held_as(x, type)
      for (d in list(diag(140), permutation, held_as(diag(rnorm(140)), type), diag(1:140 + 0))) {
        expect_same(times(x, d, type), held_as(x %*% d, type))
        expect_same(times(d, x, type), held_as(d %*% x, type))
      }
    }
  })

  test_that(paste(type, "zones that cannot be certified go to a native engine, and no others"), {
    a <- held_as(noisy(300, 60), type)
    b <- held_as(noisy(60, 260), type) * c(2^-digits, rep(1, 59))
    for (value in c(2^(digits - 2), NA, Inf)) {
      a[200, 1] <- value
      engines <- engines_of(got <- times(a, b, type)[])
      expect_length(setdiff(engines, "residue"), 1)
      expect_equal(got, a %*% b, tolerance = tolerance_for(type))
      symmetric <- tcrossprod(vclMatrix(a, type = type))[]
      expect_identical(symmetric, t(symmetric))
      expect_equal(symmetric[-200, ], tcrossprod(a)[-200, ], tolerance = tolerance_for(type))
    }
    a <- replace(held_as(noisy(300, 60), type), cbind(200, 1), NaN)
    b <- held_as(noisy(60, 260), type)
    expect_same(times(a, b, type)[-(129:256), ], times(a[-(129:256), ], b, type)[])
  })

  test_that(paste(type, "whole numbers of any width are exact"), {
    for (bits in unique(pmin(c(1, 7, 8, 12, 17, 23), digits / 2 - 3))) {
      a <- matrix(round(runif(131 * 60, -1, 1) * (2^bits - 1)), 131)
      b <- matrix(round(runif(60 * 9, -1, 1) * (2^bits - 1)), 60)
      expect_identical(engines_of(got <- times(a, b, type)), "residue")
      expect_same(got, a %*% b)
    }
  })

  for (candidate in cpp_candidates("residue", context)) {
    test_that(paste(type, "products are right with the", candidate$variant, "kernel"), {
      use_candidate(candidate, type, context)
      withr::defer(use_candidate(NULL, type, context))
      for (s in list(c(3, 5, 2), c(390, 700, 259))) {
        a <- whole(s[1], s[2])
        b <- whole(s[2], s[3])
        for (factor in c(1, 101)) {
          expect_identical(engines_of(got <- times(a * factor, b, type)), "residue")
          expect_same(got, factor * a %*% b)
          expect_same(tcrossprod(vclMatrix(a, type = type)), tcrossprod(a))
        }
      }
      pairs <- c(list(list(noisy(131, 300), noisy(300, 130))), hard_operands(digits))
      expect_lte(max(shares_of_bound(pairs, type)), 1)
    })
  }
}

test_that("sums at the limit of the kernels' integers are exact, however long k is", {
  skip_without_double()
  for (value in c(127, 128, 255 * 128 + 128)) {
    x <- cbind(-value, rep(value, 70001), 1)
    x[1, ] <- 1
    expect_identical(engines_of(got <- crossprod(vclMatrix(x))), "residue")
    expect_same(got, crossprod(x))
  }
})

test_that("whole numbers take only the planes that they need, and no converted copy", {
  skip_without_double()
  counts <- matrix(sample(0:2, 256 * 1024, TRUE), 256)
  scratch <- function(x) peak_of(synchronize(tcrossprod(x))) - 8 * 256^2
  as_stored <- lapply(list(counts, counts > 0, counts + 0), vclMatrix)
  for (x in as_stored) {
    expect_same(tcrossprod(x), tcrossprod(x[]))
    expect_lt(scratch(x), 3 * length(counts))
  }
  expect_gt(scratch(vclMatrix(noisy(256, 1024))), 14 * length(counts))
  expect_same(as_stored[[1]] %*% t(counts + 0.5), counts %*% t(counts + 0.5))
  counts[200, 7] <- NA
  expect_same(tcrossprod(vclMatrix(counts)), tcrossprod(counts))
})

test_that("the workspace is bounded, in panels and in tiles", {
  type <- device_types()[1]
  a <- whole(520, 600) * 33
  b <- whole(600, 390)
  operands <- lapply(list(a, b), vclMatrix, type = type)
  local_budget(2e7)
  in_panels <- peak_of(got <- synchronize(operands[[1]] %*% operands[[2]]))
  expect_same(got, a %*% b)
  expect_lte(in_panels, 8 * 520 * 390 + max(2^22, gpuMemoryLimit() / 8))
  expect_same(tcrossprod(operands[[1]]), tcrossprod(a))

  skip_without_double()
  rm(operands, got)
  local_budget(2.6e6)
  a <- rbind(a, a)
  expect_identical(engines_of(got <- gpuMatrix(a, type = type) %*% b), "residue")
  expect_same(got, a %*% b)

  local_budget(5e5)
  expect_identical(engines_of(got <- gpuMatrix(a, type = type) %*% b), "tiled")
  expect_same(got, a %*% b)
})

test_that("tiles leave a larger workspace, and so take fewer panels", {
  skip_without_double()
  local_budget(2^25)
  a <- matrix(sample(0:2, 20000 * 128, TRUE) + 0, ncol = 128)
  b <- a[1:128, ]
  costs <- profile_costs(got <- gpuMatrix(a) %*% b)
  expect_same(got, a %*% b)
  # A panel waits once, and an eighth of this budget holds 896 rows of one.
  expect_lt(subset(costs, engine == "residue" & phase == "download")$calls, nrow(a) / 896)
})

test_that("a trial runs once, for the first large product, and its winner takes such products", {
  withr::local_options(gpumat.engine = "auto")
  withr::defer(cpp_set_trial(context, "float", 0, NA))
  multiply <- function(m, k = m) kernel_costs(vclMatrix(1, m, k, "float") %*% matrix(1, k, k))
  cpp_set_trial(context, "float", 256, NA)
  expect_false("trial" %in% multiply(200)$op)
  expect_true(all(c("residue", "tiled") %in% subset(multiply(256), op == "trial")$engine))
  expect_false("trial" %in% multiply(256)$op)

  expect_gt(cpp_set_trial(context, "float", 256, 1.5), 0)
  uses_residues <- function(...) "residue" %in% multiply(...)$engine
  expect_true(uses_residues(256))
  expect_false(uses_residues(200))
  expect_false(uses_residues(1000, 150))
  cpp_set_trial(context, "float", 256, 1.05)
  expect_false(uses_residues(256))
})

test_that("factorisations subtract products through it", {
  type <- device_types()[1]
  cpp_set_trial(context, type, 128, 100)
  withr::defer(cpp_set_trial(context, type, 0, NA))
  s <- crossprod(noisy(900, 700))
  expect_true("residue" %in% engines_of(inverse <- solve(vclMatrix(s, type = type))))
  expect_equal(inverse[], solve(s), tolerance = 300 * tolerance_for(type))

  # Only a large Cholesky factorisation has steps that are deep enough.
  skip_if(deviceType() != "gpu", "needs a GPU")
  skip_on_llvmpipe()
  s <- crossprod(vclRandom(6000, 5000, "normal", type = type))
  expect_true("residue" %in% engines_of(root <- chol(s)))
  expect_lt(max(abs(crossprod(root) - s)) / max(s), tolerance_for(type))
})

test_that("one program stands in for all of the engine's, and gives the same bits", {
  withr::defer(cpp_set_stand_ins(context, NA))
  counts <- matrix(sample(0:2, 150 * 131, TRUE), 131)
  pairs <- c(hard_operands(8)[1:2], list(
    list(counts + 0, t(counts) + 0), list(whole(9, 70) * 999, whole(70, 5))
  ))
  for (type in c(if (has_double()) "double", "float")) {
    multiply <- function() lapply(pairs, function(pair) times(pair[[1]], pair[[2]], type)[])
    cpp_forget_kernels(context)
    cpp_set_stand_ins(context, TRUE)
    costs <- gpuProfile(early <- multiply())
    expect_identical(cost(costs[costs$engine == "residue", ], "compile"), 1)
    cpp_set_stand_ins(context, FALSE)
    expect_true(identical(multiply(), early, num.eq = FALSE))
  }
})
