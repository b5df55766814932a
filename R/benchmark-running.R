#' Time the current device beside base R
#'
#' Runs each piece of work once, and checks the result against base R's: a wrong one is an error.
#' The device and base R each warm up for 0.5 s more. Then it times single calls from R, each ending
#' with [synchronize()].
#'
#' @param size The side of the square matrices. Other shapes scale with it, up to four times as
#'   wide. `NULL` means 4096 on a GPU and 512 on a CPU, or less if memory is short.
#' @param times How many calls to time. Base R stops sooner once it has taken a second.
#' @param only A regular expression that picks rows by their `work`.
#' @param x A result of `gpuBenchmark()`.
#' @param ... Passed on to [graphics::dotchart()] by `plot()`.
#' @return A data frame of class `gpuBenchmark`, with the columns
#' * `work`, `shape`, `type`: what was run;
#' * `seconds`, `spread`: the median time, and the interquartile range as a share of it;
#' * `base_seconds`, `speedup`: base R's median time, always in double, and the ratio;
#' * `gflops` or `gb_per_second`: the rate. `crossprod(a)` counts as a general product;
#' * `error`: the root-mean-square difference from base R, relative to the result's size.
#' @examplesIf nrow(listContexts()) > 0
#' result <- gpuBenchmark(size = 64, times = 3, only = "crossprod")
#' result
#' plot(result)
#' @export
gpuBenchmark <- function(size = NULL, times = 15L, only = "") {
  size <- size %or% min(if (deviceType() == "gpu") 4096 else 512, gpuMaxDim(count = 3L) %/% 4)
  check_whole(times, 1)
  chosen <- Filter(function(work) {
    grepl(only, work$label) && (work$type == "float" || deviceHasDouble())
  }, benchmark_work(as.double(check_whole(size, 1))))
  if (length(chosen) == 0L) abort("argument", "No work matches `only` = %s.", describe(only))
  result <- do.call(rbind, lapply(chosen, measure_work, times))
  structure(result, device = currentDevice()$device, class = c("gpuBenchmark", class(result)))
}

# Above the rounding of a sum of a million terms, and below one wrong cell in a hundred million.
largest_error <- c(double = 1e-11, float = 5e-5)

measure_work <- function(work, times) {
  old <- options(gpumat.engine = work$engine)
  on.exit(options(old))
  host <- Map(noise, work$inputs, seq_along(work$inputs), work$type)
  device <- lapply(host, work$wrap, type = work$type)
  on_device <- function() synchronize(eval(work$code, device, topenv()))
  on_host <- function() eval(work$base_code, host, topenv())

  expected <- on_host()
  error <- sqrt(sum((on_device()[] - expected)^2) / sum(expected^2))
  if (!isTRUE(error <= largest_error[[work$type]])) {
    abort("device", "%s in %s differs from base R by %.2g.", work$label, work$type, error)
  }
  rm(expected)
  gc(verbose = FALSE)
  # The warm-up leaves a loop's worth of blocks in the pool.
  time_warm <- function(call, patience) {
    time_calls(call, 100 * times, patience = 0.5)
    time_calls(call, times, patience) / work$calls
  }
  seconds <- time_warm(on_device, Inf)
  middle <- stats::median(seconds)
  base <- stats::median(time_warm(on_host, 1))
  data.frame(
    work = work$label, shape = work$shape, type = work$type, seconds = middle,
    spread = stats::IQR(seconds) / middle, base_seconds = base, speedup = base / middle,
    gflops = work$flops / middle / 1e9, gb_per_second = work$bytes / middle / 1e9, error = error
  )
}

three_digits <- function(x) trimws(formatC(signif(x, 3L), digits = 3L, format = "fg"))

#' @export
`[.gpuBenchmark` <- function(x, ...) plain_if_cut(NextMethod(), x)

#' @rdname gpuBenchmark
#' @export
print.gpuBenchmark <- function(x, ...) {
  rate <- ifelse(
    is.na(x$gflops), paste(three_digits(x$gb_per_second), "GB/s"),
    paste(three_digits(x$gflops), "GFLOP/s")
  )
  columns <- list(
    ms = three_digits(1e3 * x$seconds), spread = sprintf("%.0f%%", 100 * x$spread), rate = rate,
    "base ms" = three_digits(1e3 * x$base_seconds), speedup = three_digits(x$speedup),
    error = sprintf("%.0e", x$error)
  )
  writeLines(attr(x, "device"))
  print_columns(unclass(x)[c("work", "shape", "type")], columns)
  invisible(x)
}

#' @rdname gpuBenchmark
#' @export
plot.gpuBenchmark <- function(x, ...) {
  defaults <- list(
    x = rev(x$speedup), labels = rev(paste(x$work, x$shape, x$type, sep = ", ")), log = "x",
    xlim = range(1, x$speedup), xlab = "Times as fast as base R", main = attr(x, "device"), pch = 19
  )
  do.call(graphics::dotchart, utils::modifyList(defaults, list(...)))
  graphics::abline(v = 1, lty = 2)
  invisible(x)
}
