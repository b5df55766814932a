skip_on_cran()

# A result with these speed-ups, at sizes that double from 100.
made_up <- function(...) {
  speedups <- list(...)
  rows <- do.call(rbind, Map(names(speedups), speedups, f = function(work, speedup) {
    data.frame(work, type = "double", speedup, size = 50 * 2^seq_along(speedup))
  }))
  structure(rows, device = "Card", class = c("gpuBenchmark", "data.frame"))
}

test_that("the break-even is where the device goes ahead for good", {
  from <- function(...) break_even(curves_of(made_up(f = c(...)))[[1L]])
  expect_equal(from(0.5, 2, 8), sqrt(100 * 200))
  expect_equal(from(0.1, 1, 4), 200)
  expect_equal(from(2, 1 / 2, 8), 200 * 2^(1 / 4))
  expect_identical(c(from(2, 3), from(0.1, 0.2), from(2, 0.5)), c(0, NA, NA))
})

test_that("the answer is in words, whatever the order of the rows", {
  result <- made_up(
    product = c(0.25, 0.5, 2, 41.3), never = c(0.01, 0.123), always = c(2, 1234), once = c(2, 0.9)
  )
  lines <- c(
    "Card against base R",
    "product: faster from about 280 x 280; 41 times as fast at 800",
    "never:   never faster at the sizes tried; 0.12 times as fast at 200",
    "always:  faster at every size from 100 x 100; 1200 times as fast at 200",
    "once:    faster only at some smaller sizes; 0.9 times as fast at 200",
    "Transfers to and from the device are not counted."
  )
  expect_identical(capture.output(result), lines)
  expect_identical(capture.output(result[c(4:1, 5:10), ]), lines)
  expect_output(print(made_up("a, host to host" = 1:2)), 'not counted, except in "host to host"')
})

test_that("the plot has room for every curve and for the line at 1", {
  withr::local_pdf(NULL)
  expect_silent(plot(made_up(fast = c(3, 9, 500), short = 2), main = "Title", col = 1:2))
  edges <- 10^par("usr")
  expect_true(all(edges[c(1, 3)] < c(100, 1), edges[c(2, 4)] > c(400, 500)))
})

skip_without_device()

test_that("one size runs all of the work, leaves the seed alone, and prints a table", {
  local_clock(0.25)
  withr::local_seed(1)
  seed <- .Random.seed
  result <- gpuBenchmark(size = 128, times = 2)
  expect_identical(.Random.seed, seed)
  types <- field(benchmark_work(c(1, 1)), "type", "")
  expect_identical(nrow(result), sum(types %in% device_types()))
  expect_length(capture.output(result), nrow(result) + 3)
  expect_identical(class(result[c("work", "seconds")]), "data.frame")

  picture <- withr::local_tempfile(fileext = ".pdf")
  withr::with_pdf(picture, plot(result, main = "Title"))
  expect_gt(file.size(picture), 1000)
})

test_that("sizes grow until calls are slow, unless the user chose them", {
  skip_without_double()
  sizes_at <- function(seconds, ...) {
    local_clock(seconds)
    gpuBenchmark(..., times = 1, only = "^sum")$size
  }
  expect_identical(head(sizes_at(0.1), 5), 2^(5:9))
  expect_identical(sizes_at(0.2), 32)
  expect_identical(sizes_at(0.2, c(9, 3, 9)), c(3, 9))
})

test_that("several sizes run the common work", {
  skip_without_double()
  local_clock(1)
  expect_length(capture.output(gpuBenchmark(c(4, 8), 1)), 8 + 2)
})

test_that("bad arguments are refused", {
  for (size in list(0, 1.5, NA, "a", double(), c(8, -1))) {
    expect_error(gpuBenchmark(size), "`size`", class = "gpumat_argument_error")
  }
  for (only in list("no such work", NA, 1, c("a", "b"), "(")) {
    expect_error(gpuBenchmark(8, only = only), "`only`", class = "gpumat_argument_error")
  }
})

product_with_code <- function(side, ...) {
  utils::modifyList(benchmark_work(c(side, side))[[1L]], list(...))
}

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
  work <- product_with_code(100,
    code = bquote(.(device)(a %*% b)), base_code = bquote(.(base)(a %*% b))
  )
  expect_equal(
    unlist(measure_work(work, 3)[c("seconds", "spread", "base_seconds", "speedup", "gflops")]),
    c(seconds = 0.002, spread = 1, base_seconds = 0.1, speedup = 50, gflops = 1)
  )
})

test_that("a wrong result is an error, not a figure", {
  wrong <- product_with_code(4, base_code = quote(b %*% a))
  expect_error(measure_work(wrong, 1), "differs from base R", class = "gpumat_device_error")
})

test_that("every target names a piece of work", {
  targets <- utils::read.csv(system.file("bench", "targets.csv", package = "gpumat"))
  known <- vapply(benchmark_work(c(8, 8)), function(work) paste(work$label, work$type), "")
  expect_identical(setdiff(paste(targets$work, targets$type), known), character())
})
