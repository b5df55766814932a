# Printing and plotting a result of gpuBenchmark().

three_digits <- function(x) trimws(formatC(signif(x, 3L), digits = 3L, format = "fg"))

#' @export
`[.gpuBenchmark` <- function(x, ...) plain_if_cut(NextMethod(), x)

has_several_sizes <- function(x) length(unique(x$size)) > 1L

# The `size` and `speedup` of each piece of work, by rising size.
curves_of <- function(x) {
  names <- paste0(x$work, ifelse(x$type == "float", ", float", ""))
  rising <- order(x$size)
  split(x[rising, c("size", "speedup")], factor(names, unique(names))[rising])
}

# The size from which the device stays ahead, on a straight line in logarithms. NA if it is behind
# at the largest, and 0 if it never is.
break_even <- function(curve) {
  last <- max(0L, which(curve$speedup <= 1))
  if (last == 0L) {
    return(0)
  }
  around <- log(curve[last + 0:1, ])
  exp(around$size[1L] - around$speedup[1L] * diff(around$size) / diff(around$speedup))
}

verdict_on <- function(curve) {
  from <- break_even(curve)
  square <- function(side) format_extents(c(side, side))
  answer <- if (all(curve$speedup <= 1)) {
    "never faster at the sizes tried"
  } else if (is.na(from)) {
    "faster only at some smaller sizes"
  } else if (from == 0) {
    paste("faster at every size from", square(curve$size[1L]))
  } else {
    paste("faster from about", square(signif(from, 2L)))
  }
  last <- curve[nrow(curve), ]
  times <- three_digits(signif(last$speedup, 2L))
  sprintf("%s; %s times as fast at %.0f", answer, times, last$size)
}

#' @rdname gpuBenchmark
#' @export
print.gpuBenchmark <- function(x, ...) {
  writeLines(paste(attr(x, "device"), "against base R"))
  if (has_several_sizes(x)) {
    verdicts <- vapply(curves_of(x), verdict_on, "")
    writeLines(paste(format(paste0(names(verdicts), ":")), verdicts))
  } else {
    rate <- ifelse(
      is.na(x$gflops), paste(three_digits(x$gb_per_second), "GB/s"),
      paste(three_digits(x$gflops), "GFLOP/s")
    )
    print_columns(unclass(x)[c("work", "shape", "type")], list(
      ms = three_digits(1e3 * x$seconds), spread = sprintf("%.0f%%", 100 * x$spread), rate = rate,
      "base ms" = three_digits(1e3 * x$base_seconds), speedup = three_digits(x$speedup),
      error = sprintf("%.0e", x$error)
    ))
  }
  exception <- if (any(endsWith(x$work, "host to host"))) ', except in "host to host"'
  writeLines(paste0("Transfers to and from the device are not counted", exception, "."))
  invisible(x)
}

#' @rdname gpuBenchmark
#' @export
plot.gpuBenchmark <- function(x, ...) {
  (if (has_several_sizes(x)) plot_curves else plot_dots)(x, list(...))
  invisible(x)
}

plot_dots <- function(x, given) {
  do.call(graphics::dotchart, utils::modifyList(val = given, list(
    x = rev(x$speedup), labels = rev(paste(x$work, x$shape, x$type, sep = ", ")), log = "x",
    xlim = range(1, x$speedup), xlab = "Times as fast as base R", main = attr(x, "device"), pch = 19
  )))
  graphics::abline(v = 1, lty = 2)
}

plot_curves <- function(x, given) {
  curves <- curves_of(x)
  sizes <- sort(unique(x$size))
  speedups <- vapply(curves, function(curve) curve$speedup[match(sizes, curve$size)], sizes)
  # The legend gets the top of the frame to itself.
  heights <- range(1, x$speedup)
  heights[2L] <- heights[2L] * (heights[2L] / heights[1L])^(0.05 * length(curves))
  style <- utils::modifyList(val = given, list(
    x = sizes, y = speedups, log = "xy", type = "o", lty = 1, lwd = 2, ylim = heights, axes = FALSE,
    col = grDevices::hcl.colors(length(curves), "Dark 3"), pch = seq_along(curves), cex = 0.7,
    xlab = "Side of the matrices", ylab = "Times as fast as base R", main = attr(x, "device")
  ))
  do.call(graphics::matplot, style)
  graphics::axis(1L, sizes)
  graphics::axis(2L, graphics::axTicks(2L), three_digits(graphics::axTicks(2L)))
  graphics::box()
  graphics::abline(h = 1, lty = 2)
  from <- vapply(curves, break_even, 0)
  from[from == 0] <- NA
  graphics::points(from, rep(1, length(from)), pch = 21, bg = style$col, cex = 1.6)
  notes <- ifelse(is.na(from), "", sprintf(": from %.0f", signif(from, 2L)))
  graphics::legend("topleft", paste0(names(curves), notes),
    col = style$col, pch = style$pch, lty = style$lty, lwd = style$lwd, bty = "n", cex = 0.8
  )
}
