skip_without_device()
skip_on_cran()

test_that("the benchmark's figures agree with one another, and it prints and plots", {
  withr::local_seed(1)
  seed <- .Random.seed
  result <- gpuBenchmark(size = 16, times = 2)
  expect_identical(.Random.seed, seed)
  expect_identical(nrow(result), length(benchmark_work(16)))
  expect_equal(result$speedup, result$base_seconds / result$seconds)
  expect_equal(result$gflops[1], 2 * 16^3 / result$seconds[1] / 1e9)
  expect_length(capture.output(result), nrow(result) + 2)
  expect_identical(class(result[c("work", "seconds")]), "data.frame")

  picture <- withr::local_tempfile(fileext = ".pdf")
  withr::with_pdf(picture, plot(result, main = "Title"))
  expect_gt(file.size(picture), 1000)
})

test_that("a wrong result is an error, not a figure", {
  wrong <- square_product(4, base_code = quote(b %*% a))
  expect_error(measure_work(wrong, 1), "differs from base R", class = "gpumat_device_error")
})

test_that("every target names a row of the benchmark", {
  targets <- utils::read.csv(system.file("bench", "targets.csv", package = "gpumat"))
  rows <- vapply(c(benchmark_work(4096), benchmark_work(2048)), function(work) {
    paste(work$label, work$shape, work$type)
  }, "")
  expect_identical(setdiff(paste(targets$work, targets$shape, targets$type), rows), character())
})
