#' Measure how fast data moves
#'
#' Times blocks of several sizes on their way to the current device, back into a new R vector, and
#' from one place on the device to another. It leaves out sizes that would need more memory than is
#' free, so it spills nothing.
#'
#' @param sizes The blocks' sizes, each as [gpuMemoryLimit()] takes it.
#' @param times How many transfers to time, after one to warm up.
#' @param x A result of `gpuBandwidth()`.
#' @param ... Passed on to [graphics::matplot()] by `plot()`.
#' @return A data frame of class `gpuBandwidth`, with the columns
#' * `direction`: `"upload"`, `"download"` or `"device"`;
#' * `bytes`: the block's size. A copy on the device reads this much and writes this much;
#' * `seconds`: the median time, from the call in R until the data has arrived;
#' * `gb_per_second`: `bytes / seconds / 1e9`.
#' @examplesIf nrow(listContexts()) > 0
#' rates <- gpuBandwidth(c("64 KiB", "1 MiB"))
#' rates
#' plot(rates)
#' @export
gpuBandwidth <- function(sizes = 2^seq(14, 29, by = 3), times = 5L) {
  check_whole(times, 1)
  sizes <- 4 * ceiling(vapply(sizes, parse_bytes, 0, "sizes", USE.NAMES = FALSE) / 4)
  context <- open_context()
  gc(verbose = FALSE)
  # The device holds two blocks. The host holds one, downloads, and perhaps those two as well.
  most <- min(cpp_free_memory(context) / c(2, 6), cpp_largest_block(context))
  if (!any(sizes <= most)) {
    abort("memory", "There is no room to time blocks of more than %s.", format_bytes(max(0, most)))
  }
  result <- do.call(rbind, lapply(sizes[sizes <= most], time_transfers, times))
  result$gb_per_second <- result$bytes / result$seconds / 1e9
  structure(result, device = currentDevice()$device, class = c("gpuBandwidth", class(result)))
}

# Integers move without conversion on every device.
time_transfers <- function(bytes, times) {
  host <- rep_len(1:7, bytes / 4)
  x <- vclVector(host)
  on.exit(gpuRelease(x))
  transfers <- list(
    upload = function() cpp_discard(synchronize(vclVector(host))),
    download = function() x[],
    device = function() cpp_discard(synchronize(deepcopy(x)))
  )
  typical <- function(transfer) stats::median(time_calls(transfer, times + 1)[-1L])
  seconds <- vapply(transfers, typical, 0, USE.NAMES = FALSE)
  data.frame(direction = names(transfers), bytes = bytes, seconds = seconds)
}

#' @export
`[.gpuBandwidth` <- function(x, ...) plain_if_cut(NextMethod(), x)

# A row for each size, and a column for each direction.
rates_by_size <- function(x) {
  tapply(x$gb_per_second, list(x$bytes, factor(x$direction, unique(x$direction))), max)
}

#' @rdname gpuBandwidth
#' @export
print.gpuBandwidth <- function(x, ...) {
  writeLines(paste0(attr(x, "device"), ", GB/s"))
  blocks <- vapply(sort(unique(x$bytes)), format_bytes, "")
  rates <- lapply(as.data.frame(rates_by_size(x)), three_digits)
  print_columns(list(), c(list(block = blocks), rates))
  invisible(x)
}

#' @rdname gpuBandwidth
#' @export
plot.gpuBandwidth <- function(x, ...) {
  rates <- rates_by_size(x)
  defaults <- list(
    x = sort(unique(x$bytes)), y = rates, log = "xy", type = "b", lty = 1, col = 1, pch = 1:3,
    xlab = "Bytes", ylab = "GB/s", main = attr(x, "device")
  )
  arguments <- utils::modifyList(defaults, list(...))
  do.call(graphics::matplot, arguments)
  graphics::legend("topleft", colnames(rates), col = arguments$col, pch = arguments$pch, bty = "n")
  invisible(x)
}
