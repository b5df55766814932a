skip_without_device()

test_that("a chain is one launch and takes only its result's memory", {
  a <- noisy(50, 40)
  x <- vclMatrix(a)
  before <- used_after_gc()
  costs <- gpuProfile(y <- exp(-(x - 0.5)^2 / 2) * x + 1)
  expect_identical(cost(costs, "kernel"), 1)
  expect_identical(gpuMemory()$used - before, real_bytes() * length(a))
  expect_equal(y[], exp(-(a - 0.5)^2 / 2) * a + 1)
})

test_that("a reduction takes in the chain before it, and broadcasts are never built", {
  a <- noisy(30, 20)
  x <- vclMatrix(a)
  v <- vclVector(a[1, ])
  local_budget(1e6)
  before <- gpuMemory()$used
  costs <- gpuProfile(sums <- colSums(sweep(x, 2, v)^2 + outer(a[, 1], v, "-")))
  expect_identical(cost(costs, "kernel"), 1)
  expect_lt(gpuMemory()$peak - before, real_bytes() * length(a) / 2)
  expect_equal(sums[], colSums(sweep(a, 2, a[1, ])^2 + outer(a[, 1], a[1, ], "-")))
})

test_that("a loop compiles once, whatever its numbers and sizes", {
  step <- function(i) synchronize(vclMatrix(1, i + 3, i + 2) * i - tanh(vclVector(i / 7, i + 3)))
  step(1)
  expect_identical(cost(gpuProfile(for (i in 2:19) step(i + 0)), "compile"), 0)
})

test_that("a long run of dependent steps stays bounded", {
  skip_on_cran()
  x <- vclVector(c(0, 1))
  before <- used_after_gc()
  costs <- gpuProfile(for (i in 1:1e5) x <- x + 1)
  expect_same(x, c(0, 1) + 1e5)
  expect_lt(cost(costs, "compile"), 4)
  expect_lt(cost(costs, "kernel"), 1e4)
  expect_lte(used_after_gc() - before, 16)
})

test_that("an expression that uses each step twice does not double at each step", {
  x <- vclVector(c(0.25, 0.5))
  for (i in 1:100) x <- x + x
  expect_same(x, c(0.25, 0.5) * 2^100)
})

test_that("synchronize() evaluates what is pending and unconsumed", {
  x <- vclMatrix(whole(4, 3))
  synchronize()
  expect_identical(cost(profile_costs(y <- x * 2 + 1), "kernel"), 0)
  expect_identical(cost(profile_costs(synchronize(y)), "kernel"), 1)
  expect_identical(cost(profile_costs(y[]), "kernel"), 0)
  costs <- profile_costs({
    x * 2 + 1
    z <- x * 3 + 1
    synchronize()
  })
  expect_identical(cost(costs, "kernel"), 2)
})

test_that("fusion can be turned off", {
  withr::local_options(gpumat.fusion = FALSE)
  x <- vclMatrix(whole(4, 3))
  expect_identical(cost(profile_costs(x * 2 + 1), "kernel"), 2)
})

test_that("a pending result keeps the inputs that it was made from", {
  a <- whole(6, 5)
  for (family in names(families)) {
    x <- wrap(a, family)
    operand <- a
    y <- x * 2 + operand
    x[1, 1] <- 100
    operand[1, 1] <- 100
    inplace(`+`, x, 1)
    gpuRelease(x)
    expect_same(y, a * 3)
  }
})

test_that("a warning that depends on the values comes once, when they are read", {
  expect_silent(y <- sqrt(vclVector(c(-1, 4))))
  expect_warning(y[], "NaNs produced", class = "gpumat_warning")
  expect_silent(y[])
  expect_warning(synchronize(vclVector(.Machine$integer.max) + 1L), "integer overflow")
})
