# The benchmark's whole programs, at a small scale.
skip_without_device()
skip_on_cran()
skip_without_double()

bench <- new.env(parent = globalenv())
source(system.file("bench", "programs-in-r.R", package = "gpumat"), bench)

test_that("whole programs give base R's results without leaving the device", {
  withr::local_seed(1)
  withr::local_options(gpumat.fallback = "error")
  for (name in names(bench$programs)) {
    expect_lt(bench$error_of(bench$programs[[name]], 0.02), 1e-8, label = name)
  }
})

test_that("the benchmark's loops give base R's results, and each of their calls is a replay", {
  loops <- new.env(parent = globalenv())
  source(system.file("bench", "loops-in-r.R", package = "gpumat"), loops)
  withr::local_seed(1)
  withr::local_options(gpumat.fallback = "error")
  for (name in names(loops$loops)) {
    expect_lt(loops$error_of(loops$loops[[name]], 0.02), 1e-8, label = name)
  }
})
