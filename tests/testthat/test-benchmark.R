skip_without_device()
skip_on_cran()

test_that("the benchmark runs all of its work, leaves the seed alone, prints and plots", {
  withr::local_seed(1)
  seed <- .Random.seed
  result <- gpuBenchmark(size = 16, times = 2)
  expect_identical(.Random.seed, seed)
  expect_identical(nrow(result), sum(field(benchmark_work(16), "type", "") %in% device_types()))
  expect_length(capture.output(result), nrow(result) + 2)
  expect_identical(class(result[c("work", "seconds")]), "data.frame")

  picture <- withr::local_tempfile(fileext = ".pdf")
  withr::with_pdf(picture, plot(result, main = "Title"))
  expect_gt(file.size(picture), 1000)
})

test_that("figures are the median of the calls that follow the warm-up", {
  skip_without_double()
  advance <- local_clock()
  # The call that is checked, those that fill the warm-up, and then three that count.
  seconds <- c(9, 0.3, 0.3, 0.001, 0.002, 0.005)
  device <- function(x) {
    advance(seconds[1L])
    seconds <<- seconds[-1L]
    x
  }
  base <- function(x) {
    advance(0.1)
    x
  }
  work <- square_product(100, bquote(.(device)(a %*% b)), base_code = bquote(.(base)(a %*% b)))
  expect_equal(
    unlist(measure_work(work, 3)[c("seconds", "spread", "base_seconds", "speedup", "gflops")]),
    c(seconds = 0.002, spread = 1, base_seconds = 0.1, speedup = 50, gflops = 1)
  )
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
