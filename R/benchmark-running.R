#' From what size does the device beat base R?
#'
#' Times common operations on square matrices of growing size, on the current device and in base R.
#' The result prints the size from which each is faster, and `plot()` draws the curves.
#'
#' Each piece of work runs once and is checked against base R: a wrong result is an error. After a
#' warm-up, single calls from R are timed, each ending with [synchronize()]. The operands are on the
#' device already, so **transfers are not counted**, but for the row `"a %*% b, host to host"`,
#' which uploads both and downloads the product. Base R uses whichever BLAS it is linked to.
#'
#' The break-even lies between the last size at which base R wins and the next, and is interpolated.
#'
#' @param size The sides of the matrices. `NULL` doubles them from 32, up to 4096 on a GPU and 512
#'   on a CPU. That stops sooner if memory is short, and for work whose calls have grown slow.
#'   For a single size, the result prints as a table.
#' @param times The most calls to time. Slow work gets fewer.
#' @param only A regular expression that picks rows by their `work`. The default picks all for a
#'   single size, and eight common ones for several. `"."` always picks all.
#' @param x A result of `gpuBenchmark()`.
#' @param ... Passed on by `plot()` to [graphics::matplot()], or for a single size to
#'   [graphics::dotchart()].
#' @return A data frame of class `gpuBenchmark`. `as.data.frame()` shows all of its columns:
#' * `work`, `shape`, `type`: what was run;
#' * `seconds`, `spread`: the median time, and the interquartile range as a share of it;
#' * `base_seconds`, `speedup`: base R's median time, always in double, and the ratio;
#' * `gflops` or `gb_per_second`: the rate. `crossprod(a)` and `cor(a)` count as general products;
#' * `error`: the root-mean-square difference from base R, relative to the result's size;
#' * `size`: the side of the matrices.
#' @examplesIf nrow(listContexts()) > 0
#' result <- gpuBenchmark(size = c(32, 64, 128), times = 3, only = "crossprod")
#' result
#' plot(result)
#' @export
gpuBenchmark <- function(size = NULL, times = 15L, only = "") {
  check_whole(times, 1)
  is_pattern <- function() tryCatch(!is.na(grepl(only, "")), condition = function(e) FALSE)
  if (!is.character(only) || length(only) != 1L || !is_pattern()) {
    abort("argument", "`only` must be a regular expression, not %s.", describe(only))
  }
  if (!is.null(size) && length(size) == 0L) abort("argument", "`size` has no values.")
  sizes <- sort(unique(vapply(size %or% usual_sizes(), check_whole, 0, 1, name = "size")))
  works <- lapply(sizes, function(side) chosen_work(c(side, side), only, length(sizes) > 1L))
  advance <- local_progress("timing the device", length(works[[1L]]))
  result <- do.call(rbind, lapply(seq_along(works[[1L]]), function(i) {
    on.exit(advance())
    measure_growing(lapply(works, `[[`, i), times, if (is.null(size)) slow_call else Inf)
  }))
  structure(result, device = currentDevice()$device, class = c("gpuBenchmark", class(result)))
}

usual_sizes <- function() {
  largest <- min(if (deviceType() == "gpu") 4096 else 512, gpuMaxDim(count = 8L))
  pmin(2^(5:12), largest)
}

chosen_work <- function(extents, only, prefers_usual) {
  chosen <- Filter(x = benchmark_work(extents), function(work) {
    is_wanted <- if (prefers_usual && !nzchar(only)) work$is_usual else grepl(only, work$label)
    is_wanted && (work$type == "float" || deviceHasDouble())
  })
  if (length(chosen) == 0L) abort("argument", "No work matches `only` = %s.", describe(only))
  chosen
}

# In seconds. A product of twice the side takes eight times as long.
slow_call <- 1 / 8

# A row for each size of one piece of work, up to the first whose calls take more than `longest`.
# The sizes share a second of timing on each side.
measure_growing <- function(works, times, longest) {
  rows <- NULL
  for (work in works) {
    row <- measure_work(work, times, patience = 1 / length(works))
    rows <- rbind(rows, row)
    if (max(row$seconds, row$base_seconds) > longest) break
  }
  rows
}

# Above the rounding of a sum of a million terms, and below one wrong cell in a hundred million.
largest_error <- c(double = 1e-11, float = 5e-5)

measure_work <- function(work, times, patience = 1) {
  old <- options(gpumat.engine = work$engine)
  on.exit(options(old))
  host <- inputs_of(work)
  device <- lapply(host, work$wrap, type = work$type)
  on_device <- function() synchronize(eval(work$code, device, topenv()))
  on_host <- function() eval(work$base_code, host, topenv())

  start <- now()
  expected <- on_host()
  base <- now() - start
  error <- sqrt(sum((on_device()[] - expected)^2) / sum(expected^2))
  if (!isTRUE(error <= largest_error[[work$type]])) {
    abort("device", "%s in %s differs from base R by %.2g.", work$label, work$type, error)
  }
  rm(expected)
  seconds <- time_warm(on_device, times, patience) / work$calls
  # Base R builds no kernels, so a long first call is as good as any.
  base <- stats::median(if (base > patience) base else time_warm(on_host, times, patience))
  base <- base / work$calls
  middle <- stats::median(seconds)
  data.frame(
    work = work$label, shape = format_extents(work$extents), type = work$type, seconds = middle,
    spread = stats::IQR(seconds) / middle, base_seconds = base, speedup = base / middle,
    gflops = work$flops / middle / 1e9, gb_per_second = work$bytes / middle / 1e9, error = error,
    size = work$extents[1L]
  )
}

# The seconds of as many calls as fit the `patience`. One stall cannot move the median of three.
time_warm <- function(call, times, patience) {
  # The warm-up leaves a loop's worth of blocks in the pool.
  fastest <- min(time_calls(call, 100 * times, patience / 2))
  time_calls(call, min(times, max(3, floor(patience / fastest))))
}
