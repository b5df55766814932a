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

test_that("they agree among foreign code, beyond the budget and while R collects too", {
  shapes <- list(c(4, 3), c(1, 5), c(7, 1), c(9, 8), c(200, 170))
  for (seed in 1:20) expect_random_program(seed, 14L, shapes[[seed %% 5 + 1]], foreign_share = 0.4)
  local({
    local_budget(12000)
    for (seed in 21:24) expect_random_program(seed, 14L, c(33, 34), foreign_share = 0.4)
  })
  withr::defer(gctorture2(0))
  gctorture2(100)
  expect_random_program(25, 10L, c(9, 8), "vcl", foreign_share = 0.6)
})
