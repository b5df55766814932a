skip_without_device()
skip_on_cran()

test_that("random programs agree with base R", {
  for (seed in 1:15) expect_random_program(seed)
})

test_that("they agree without fusion", {
  withr::local_options(gpumat.fusion = FALSE)
  for (seed in 1:15) expect_random_program(seed)
})

test_that("they agree when R collects all the time", {
  withr::defer(gctorture2(0))
  gctorture2(100)
  for (seed in 1:2) expect_random_program(seed, in_families = "vcl")
})
