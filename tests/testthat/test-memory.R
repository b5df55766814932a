skip_without_device()
withr::local_seed(4)

a <- whole(100, 100)
b <- whole(100, 100)
matrix_bytes <- real_bytes() * length(a)

test_that("an object takes its own bytes, and a finalizer gives them back", {
  before <- used_after_gc()
  for (type in device_types(real_types)) {
    x <- vclMatrix(1, 100001, 1, type = type)
    expect_identical(used_after_gc() - before, 100001 * if (type == "double") 8 else 4)
  }
  rm(x)
  expect_identical(used_after_gc(), before)
})

test_that("a loop without gc() stays within a budget of six matrices", {
  for (make in families) {
    local_budget(6 * matrix_bytes)
    most <- 0
    for (turn in 1:25) {
      x <- make(a)
      y <- make(b)
      z <- x %*% y
      most <- max(most, gpuMemory()$used + gpuMemory()$pooled)
    }
    expect_same(z, a %*% b)
    expect_lte(max(most, gpuMemory()$peak), gpuMemory()$budget)
    rm(x, y, z)
  }
})

test_that("a loop's results are collected though its steps leave a block of their size", {
  x <- vclMatrix(1, 30, 30)
  step <- gpuCompile(function(b) x %*% b / 30)
  b <- step(x)
  before <- gpuMemory()$minor_collections
  for (i in 1:3000) b <- step(b)
  expect_gt(gpuMemory()$minor_collections, before)
  expect_equal(sum(b), 900)
})

test_that("an operation that evicts many objects runs one minor collection", {
  local_budget(2^20)
  small <- lapply(1:24, function(i) synchronize(vclVector(i, length = 8000)))
  before <- gpuMemory()$minor_collections
  joined <- synchronize(do.call(c, small[1:12]))
  expect_lte(gpuMemory()$minor_collections - before, 3)
  expect_identical(sum(joined), 8000L * sum(1:12))
})

test_that("with room to spare, a loop reuses blocks and needs no full collection", {
  local_budget(100 * matrix_bytes)
  x <- vclMatrix(a)
  before <- gpuMemory()
  costs <- profile_costs(for (turn in 1:600) z <- x %*% x)
  expect_identical(gpuMemory()$full_collections, before$full_collections)
  expect_lte(gpuMemory()$minor_collections - before$minor_collections, 15)
  expect_lte(cost(costs, "allocate"), 100)
})

test_that("sizes that never repeat do not fill the budget with idle blocks", {
  local_budget(100 * matrix_bytes)
  for (n in 9000:9200) x <- vclVector(0, n)
  gc()
  x <- vclVector(0, 7)
  expect_lte(gpuMemory()$pooled, gpuMemory()$budget / 4)
})

test_that("a gpuMatrix is uploaded when first used, and only then", {
  before <- used_after_gc()
  host <- gpuMemory()$host
  x <- gpuMatrix(a)
  expect_identical(gpuMemory()$used, before)
  expect_identical(gpuMemory()$host - host, matrix_bytes)
  costs <- profile_costs(list(x %*% x, crossprod(x), x[]))
  expect_identical(cost(costs, "upload", "bytes"), matrix_bytes)
  expect_identical(cost(costs, "download"), 0)
  rm(x)
  gc()
  expect_identical(gpuMemory()$host, host)
})

test_that("gpuMatrix objects and their results may total more than the budget", {
  local_budget(3 * matrix_bytes)
  inputs <- lapply(1:4, function(i) gpuMatrix(a * i))
  results <- lapply(inputs, function(x) x %*% inputs[[1]])
  for (i in 1:4) expect_same(results[[i]] %*% inputs[[i]], i^2 * a %*% a %*% a)
  expect_lte(gpuMemory()$peak, gpuMemory()$budget)
})

test_that("a budget too small for any tile is an error with the figures, and harms nothing", {
  skip_without_double()
  local_budget(matrix_bytes)
  x <- vclMatrix(a)
  gpuMemoryLimit(12)
  error <- expect_error(x %*% b, "Cannot allocate 8 bytes", class = "gpumat_memory_error")
  expect_identical(
    unclass(error)[c("requested", "used", "budget")], list(requested = 8, used = 8, budget = 12)
  )
  expect_identical(gpuMemory()$used, 0)
  expect_same(x, a)
})

test_that("a split product with no room for its partial results still runs", {
  skip_on_cran()
  withr::local_options(gpumat.engine = "tiled")
  x <- whole(6007, 5)
  local_budget(real_bytes() * (length(x) + 25))
  expect_same(crossprod(vclMatrix(x)), crossprod(x))
})

test_that("gpuRelease frees at once, and spares results that share the memory", {
  before <- used_after_gc()
  x <- vclMatrix(a)
  invisible(t(x))
  gpuRelease(x)
  expect_identical(gpuMemory()[c("used", "pooled")], list(used = before, pooled = 0))
  expect_error(x %*% b, "gpuRelease", class = "gpumat_released_error")
  expect_output(print(x), "freed")
  expect_null(gpuRelease(x))

  x <- vclMatrix(a)
  transposed <- t(x)
  gpuRelease(x)
  expect_same(transposed, t(a))
  expect_error(gpuRelease(a), class = "gpumat_argument_error")
})

test_that("gpuMemoryLimit reads sizes, gives the old budget and resets the peak", {
  local_budget(1e6)
  sizes <- list("2GB" = 2e9, "1.5 GiB" = 1.5 * 2^30, " 64mib " = 2^26, "5e6" = 5e6, "700k" = 7e5)
  for (text in names(sizes)) {
    old <- gpuMemory()$budget
    expect_identical(gpuMemoryLimit(text), old)
    expect_identical(gpuMemoryLimit(), sizes[[text]])
  }
  gpuRelease(vclMatrix(a))
  expect_gt(gpuMemory()$peak, gpuMemory()$used)
  gpuMemoryLimit(1e6)
  expect_identical(gpuMemory()$peak, gpuMemory()$used)
  for (size in list("lots", "1,5 GB", "2 GBs", "", -1, 0, NA, Inf, 1:2, NULL, NA_character_)) {
    expect_error(gpuMemoryLimit(size), "`size`", class = "gpumat_argument_error")
  }
})

test_that("GPUMAT_MEMORY_LIMIT sets the budget", {
  expect_identical(in_new_process(gpuMemory()$budget, GPUMAT_MEMORY_LIMIT = "3 MiB"), 3 * 2^20)
  expect_error(in_new_process(vclMatrix(1), GPUMAT_MEMORY_LIMIT = "lots"), "GPUMAT_MEMORY_LIMIT")
})

test_that("gpuMaxDim is the largest size that fits", {
  local_budget(1e6)
  for (type in device_types()) {
    bytes <- 3 * (if (type == "double") 8 else 4) * (gpuMaxDim(type, 3) + 0:1)^2
    expect_identical(bytes <= gpuMemory()$budget, c(TRUE, FALSE))
  }
})
