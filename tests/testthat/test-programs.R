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
