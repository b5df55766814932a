# Small blocks are cut from large ones. A device that shares the host's memory does so only here.

skip_without_device()
skip_on_cran()

local_slabs <- function(budget, frame = parent.frame()) {
  cpp_force_slabs(TRUE)
  local_budget(budget, frame)
  cpp_empty_pools()
  withr::defer(cpp_force_slabs(FALSE), frame)
}

held_in_all <- function() gpuMemory()$used + gpuMemory()$pooled

test_that("a loop of small results asks the driver for memory a few times", {
  local_slabs(2^30)
  x <- synchronize(vclMatrix(1, 50, 50))
  costs <- gpuProfile(kept <- lapply(1:300, function(i) synchronize(x * i)))
  expect_lte(cost(costs, "allocate"), 6)
  expect_identical(vapply(kept, sum, 0), 2500 * 1:300)
})

test_that("objects of any sizes come and go without touching each other, within the budget", {
  withr::local_seed(1)
  local_poison()
  local_slabs(2^24)
  kept <- want <- vector("list", 40)
  for (turn in 1:600) {
    place <- sample.int(40, 1)
    want[[place]] <- turn + seq_len(round(2^runif(1, 0, if (turn %% 10 == 0) 19 else 12)))
    kept[[place]] <- vclVector(want[[place]])
    if (turn %% 50 == 0) expect_lte(held_in_all(), gpuMemoryLimit())
    if (turn %% 100 == 0) gc()
  }
  expect_identical(lapply(kept, `[`), want)
})

test_that("the gaps of small objects join to serve larger ones", {
  local_slabs(2^25)
  anchors <- lapply(1:256, function(i) vclVector(i))[c(1, 256)]
  gc()
  costs <- gpuProfile(larger <- lapply(1:20, function(i) vclVector(i, length = 4000)))
  expect_identical(cost(costs, "allocate"), 0)
  expect_identical(vapply(c(anchors, larger), max, 0L), c(1L, 256L, 1:20))
})

test_that("a lower budget empties the slabs, and loses nothing", {
  local_slabs(2^30)
  small <- lapply(1:5, function(i) synchronize(vclVector(1:100) * i))
  large <- vclMatrix(1L, 1000, 1000)
  spills <- gpuMemory()$spills
  gpuMemoryLimit(gpuMemory()$used + 2^18)
  expect_identical(gpuMemory()$spills, spills)
  expect_lte(held_in_all(), gpuMemoryLimit())
  expect_identical(lapply(small, `[`), lapply(1:5, `*`, 1:100))
  expect_identical(sum(large), 1000000L)
})

test_that("every operation works on parts of slabs, and the driver gets them all back", {
  under_faults({
    cpp_force_slabs(TRUE)
    options(gpumat.engine = "tiled")
    expect_lines_like_base(operation_data(), lines = operations, in_families = "vcl")
    expect_books_balance()
    faults <- vapply(head(operations, 8), expect_survives_faults, 0, "allocation", gpuMemoryLimit())
    expect_gte(sum(faults), 8)
    expect_identical(used_after_gc(), 0)
    cpp_empty_pools()
    expect_identical(layer_count("bytes"), 0)
  })
})
