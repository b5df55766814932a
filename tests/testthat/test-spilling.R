skip_without_device()
withr::local_seed(5)
local_poison()

a <- whole(40, 40)
matrix_bytes <- real_bytes() * length(a)

test_that("live matrices may total ten times the budget", {
  program <- function(make) {
    xs <- lapply(1:40, function(i) make(a + i))
    for (i in 1:40) {
      xs[[i]] <- xs[[i]] %*% xs[[41 - i]] %% 7 - 3
      xs[[i]][i, ] <- i
    }
    lapply(xs, as.matrix)
  }
  want <- program(identity)
  for (make in families) {
    local_budget(4 * matrix_bytes)
    before <- gpuMemory()
    expect_identical(program(make), want)
    expect_lte(gpuMemory()$peak, gpuMemory()$budget)
    expect_lte(gpuMemory()$full_collections - before$full_collections, 10)
  }
})

test_that("caches go first, and then the least recently used", {
  local_budget(3.1 * matrix_bytes)
  before <- gpuMemory()
  change <- function(name) gpuMemory()[[name]] - before[[name]]
  uploads <- function(x) cost(profile_costs(sum(x)), "upload", "bytes")
  older <- vclMatrix(a)
  newer <- vclMatrix(2 * a)
  cached <- gpuMatrix(3 * a)
  expect_identical(c(uploads(cached), uploads(older)), c(matrix_bytes, 0))

  third <- vclMatrix(4 * a)
  expect_identical(c(change("spills"), change("spilled")), c(0, 0))
  fourth <- vclMatrix(5 * a)
  expect_identical(c(change("spills"), change("spilled")), c(1, matrix_bytes))
  expect_identical(cost(profile_costs(expect_same(newer, 2 * a)), "upload"), 0)
  expect_identical(c(uploads(older), uploads(newer), uploads(newer)), c(0, matrix_bytes, 0))

  rm(older, newer, cached, third, fourth)
  gc()
  expect_identical(c(change("spilled"), change("host"), change("used")), c(0, 0, 0))
})

test_that("a matrix that has spilled once goes again without a download", {
  local_budget(1.1 * matrix_bytes)
  x <- vclMatrix(a)
  y <- vclMatrix(-a)
  costs <- profile_costs(for (i in 1:5) expect_identical(sum(x) + sum(y), 0))
  expect_identical(cost(costs, "spill"), 1)
})

test_that("a pass over data far beyond the budget collects once for each half budget", {
  local_budget(4 * 64 * 64 * real_bytes())
  parts <- lapply(1:20, function(i) synchronize(vclMatrix(matrix(i + 0, 64, 64))))
  pass <- function() vapply(parts, max, 0)
  for (warming in 1:2) pass()
  costs <- profile_costs(expect_identical(pass(), 1:20 + 0))
  expect_lte(cost(costs, "collect"), 11)
})

test_that("lowering the budget spills at once", {
  local_budget(10 * matrix_bytes)
  x <- vclMatrix(a)
  view <- block(x, 1, 2, 1, 2)
  gpuMemoryLimit(100)
  expect_identical(gpuMemory()$used, 0)
  view[] <- 9
  expect_same(x, `[<-`(a, 1:2, 1:2, value = 9))
})

test_that("gpuMemory prints the largest holders", {
  skip_without_double()
  local_budget(3.1 * matrix_bytes)
  objects <- list(vclMatrix(a), vclVector(1L, 9000), gpuMatrix(a[, 1:3], type = "float"))
  alias <- t(objects[[1]])
  expect_identical(attr(gpuMemory(), "largest")$bytes, c(36000, matrix_bytes, 480))
  expect_output(print(gpuMemory()), "vclVector +integer +device +9000 +35.2 KiB")
  expect_output(print(gpuMemory()), "vclMatrix +double +host +40 x 40 +12.5 KiB")
})

test_that("random programs agree with base R under a budget of a few operands", {
  skip_on_cran()
  for (seed in 1:8) {
    local_budget(8 * 33 * 34 * c(3.5, 2, 0.6)[seed %% 3 + 1])
    expect_random_program(seed, shape = c(33, 34))
    expect_lte(gpuMemory()$peak, gpuMemory()$budget)
    gpuMemoryLimit(1e6)
  }
})
