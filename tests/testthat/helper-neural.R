# Convolution and pooling as plain loops. `g` is a list of input, kernel, stride and padding.

# For each window, the columns of one channel that it covers by row, with NA for padding.
window_columns <- function(g) {
  corners <- function(axis) {
    seq(-g$padding[axis], g$input[axis + 1] + g$padding[axis] - g$kernel[axis], g$stride[axis])
  }
  windows <- list()
  for (top in corners(1)) {
    for (left in corners(2)) {
      h <- rep(top + seq_len(g$kernel[1]), each = g$kernel[2])
      w <- rep(left + seq_len(g$kernel[2]), g$kernel[1])
      inside <- h >= 1 & h <= g$input[2] & w >= 1 & w <= g$input[3]
      windows <- c(windows, list(ifelse(inside, (h - 1) * g$input[3] + w, NA_real_)))
    }
  }
  windows
}

channel_starts <- function(g) (seq_len(g$input[1]) - 1) * prod(g$input[-1])

# The output, and with `dout` both gradients.
loop_conv2d <- function(x, filter, g, dout = NULL) {
  windows <- window_columns(g)
  y <- matrix(0, nrow(x), nrow(filter) * length(windows))
  dx <- 0 * x
  dfilter <- 0 * filter
  for (p in seq_along(windows)) {
    columns <- c(outer(windows[[p]], channel_starts(g), "+"))
    taps <- which(!is.na(columns))
    patch <- x[, columns[taps], drop = FALSE]
    outputs <- p + (seq_len(nrow(filter)) - 1) * length(windows)
    y[, outputs] <- tcrossprod(patch, filter[, taps, drop = FALSE])
    if (is.null(dout)) next
    slopes <- dout[, outputs, drop = FALSE]
    dx[, columns[taps]] <- dx[, columns[taps]] + slopes %*% filter[, taps, drop = FALSE]
    dfilter[, taps] <- dfilter[, taps] + crossprod(slopes, patch)
  }
  list(y = y, dx = dx, dfilter = dfilter)
}

loop_pool <- function(x, g, is_max, dout) {
  windows <- window_columns(g)
  y <- 0 * dout
  dx <- 0 * x
  for (output in seq_len(ncol(y))) {
    window <- windows[[(output - 1) %% length(windows) + 1]]
    columns <- window[!is.na(window)] + channel_starts(g)[(output - 1) %/% length(windows) + 1]
    for (n in seq_len(nrow(x))) {
      cells <- x[n, columns]
      shares <- if (is_max) seq_along(cells) == which.max(cells) else 1 / length(window)
      y[n, output] <- sum(shares * cells)
      dx[n, columns] <- dx[n, columns] + shares * dout[n, output]
    }
  }
  list(y = y, dx = dx)
}

geometry <- function(input, kernel, stride = c(1, 1), padding = c(0, 0)) {
  list(input = input, kernel = kernel, stride = stride, padding = padding)
}

device_conv2d <- function(x, filter, g, dout) {
  list(
    y = do.call(conv2d, c(list(x, filter), g)),
    dx = do.call(conv2dBackwardData, c(list(filter, dout), g)),
    dfilter = do.call(conv2dBackwardFilter, c(list(x, dout), g))
  )
}

device_pool <- function(x, g, is_max, dout) {
  list(
    y = do.call(if (is_max) maxPool else avgPool, c(list(x), g)),
    dx = do.call(if (is_max) maxPoolBackward else avgPoolBackward, c(list(x, dout), g))
  )
}
