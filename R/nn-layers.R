#' Convolution, pooling and other steps of a neural network
#'
#' These use the layout of Apache SystemML. A batch is an `N` x `C*H*W` matrix with an image in each
#' row, whose channel changes slowest and whose width changes fastest. Filters are a `K` x `C*R*S`
#' matrix in the same order. The output of a window is `P` x `Q`, where
#' `P = (H + 2 * padding - R) %/% stride + 1`, and `Q` likewise.
#'
#' `conv2d()` is a cross-correlation. It and its gradients are products whose left operand is
#' gathered as it is needed, so they take no workspace that grows with the batch. A batch that does
#' not fit the [budget][gpuMemory] goes a few images at a time.
#'
#' `maxPool()` ignores padding, and its gradient goes to the first of equal cells. `avgPool()`
#' counts padding as zeros.
#'
#' @param x A batch. Here and below, base matrices are uploaded.
#' @param filter The filters.
#' @param dout The gradient of the loss with respect to the operation's output.
#' @param input `c(C, H, W)`: the shape of each image of the forward operation's input.
#' @param kernel `c(R, S)`: the window's height and width.
#' @param stride,padding The window's step, and the zeros on each side. Like `kernel`, each is one
#'   number, or two: down and across.
#' @param bias A value for each channel.
#' @return A device matrix:
#'
#' | Function | Shape |
#' |---|---|
#' | `conv2d()` | `N` x `K*P*Q` |
#' | `maxPool()`, `avgPool()` | `N` x `C*P*Q` |
#' | `conv2dBackwardFilter()` | that of the filters |
#' | the others | that of the input batch |
#'
#' `softmax()` works on each row.
#' @seealso `vignette("digits", "gpumat")` trains a network.
#' @examplesIf nrow(listContexts()) > 0
#' x <- vclMatrix(rbind(1:16, 16:1), type = "float")
#' edges <- conv2d(x, rbind(c(1, 0, 0, -1)), input = c(1, 4, 4), kernel = c(2, 2))
#' maxPool(relu(biasAdd(edges, 1)), input = c(1, 3, 3), kernel = 2)
#' softmax(x[, 1:3])
#' @export
conv2d <- function(x, filter, input, kernel, stride = 1, padding = 0) {
  shape <- window_shape(input, kernel, stride, padding)
  operands <- device_matrices(x = x, filter = filter)
  check_images(operands$x, shape)
  check_filter(operands$filter, shape)
  check_output(nrow(operands$filter), shape)
  named_like(cpp_convolve("output", operands$x, operands$filter, shape$geometry), operands$x)
}

#' @rdname conv2d
#' @export
conv2dBackwardData <- function(filter, dout, input, kernel, stride = 1, padding = 0) {
  shape <- window_shape(input, kernel, stride, padding)
  operands <- device_matrices(filter = filter, dout = dout)
  check_filter(operands$filter, shape)
  check_gradient(operands$dout, nrow(operands$dout), nrow(operands$filter), shape)
  named_like(cpp_convolve("data", operands$filter, operands$dout, shape$geometry), operands$dout)
}

#' @rdname conv2d
#' @export
conv2dBackwardFilter <- function(x, dout, input, kernel, stride = 1, padding = 0) {
  shape <- window_shape(input, kernel, stride, padding)
  operands <- device_matrices(x = x, dout = dout)
  check_images(operands$x, shape)
  filters <- max(1, ncol(operands$dout) %/% prod(shape$out))
  check_gradient(operands$dout, nrow(operands$x), filters, shape)
  cpp_convolve("filter", operands$x, operands$dout, shape$geometry)
}

pool <- function(is_max, operands, shape) {
  if (any(shape$padding >= shape$kernel)) {
    abort("argument", "`padding` must be less than `kernel`, or a window would hold nothing.")
  }
  check_images(operands$x, shape)
  check_output(shape$input[1L], shape)
  if (!is.null(operands$dout)) {
    check_gradient(operands$dout, nrow(operands$x), shape$input[1L], shape)
  }
  named_like(cpp_pool(is_max, operands$x, operands$dout, shape$geometry), operands$x)
}

pooling <- function(is_max) {
  force(is_max)
  function(x, input, kernel, stride = 1, padding = 0) {
    pool(is_max, device_matrices(x = x), window_shape(input, kernel, stride, padding))
  }
}

pooling_backward <- function(is_max) {
  force(is_max)
  function(x, dout, input, kernel, stride = 1, padding = 0) {
    pool(is_max, device_matrices(x = x, dout = dout), window_shape(input, kernel, stride, padding))
  }
}

#' @rdname conv2d
#' @export
maxPool <- pooling(TRUE)

#' @rdname conv2d
#' @export
maxPoolBackward <- pooling_backward(TRUE)

#' @rdname conv2d
#' @export
avgPool <- pooling(FALSE)

#' @rdname conv2d
#' @export
avgPoolBackward <- pooling_backward(FALSE)

#' @rdname conv2d
#' @export
biasAdd <- function(x, bias) {
  bias <- as_operand(bias, "bias")
  x <- device_matrices(x = x, like = bias)$x
  if (length(bias) == 0L || ncol(x) %% length(bias) != 0L) {
    text <- "`bias` has %.0f values, but the %d columns of `x` are not so many equal channels."
    abort("shape", text, length(bias), ncol(x))
  }
  x + broadcast(rep(cells_of(drop(bias)), each = ncol(x) / length(bias)), x, 2L)
}

#' @rdname conv2d
#' @export
relu <- function(x) pmax(if (is_device(x)) x else device_matrices(x = x)$x, 0L)

#' @rdname conv2d
#' @export
reluBackward <- function(x, dout) {
  operands <- device_matrices(x = x, dout = dout)
  check_same_dim("reluBackward", operands$x, operands$dout)
  inherit(map_op("ifelse", operands$x > 0L, operands$dout, 0L, extents = dim(operands$x)), operands)
}

#' @rdname conv2d
#' @export
softmax <- function(x) {
  x <- as_floating(device_matrices(x = x)$x)
  weights <- exp(x - broadcast(reduce_lines("max", x, 1L), x, 1L))
  weights / broadcast(row_sums(weights), x, 1L)
}

# The named arguments, on the device of the first that is on one, or else on the current one.
device_matrices <- function(..., like = NULL) {
  operands <- list(...)
  for (name in names(operands)) {
    operand <- as_operand(operands[[name]], name)
    operands[[name]] <- check_matrix(operand, name)
  }
  for (name in names(operands)) {
    if (is_device(operands[[name]])) next
    ours <- Filter(is_device, c(operands, list(like)))
    x <- operands[[name]]
    operands[[name]] <- if (length(ours) > 0L) back_on_device(x, ours) else vclMatrix(x)
  }
  operands
}

named_like <- function(result, batch) {
  if (has_labels(batch)) with_labels(result, list(rownames(batch), NULL)) else result
}

check_sizes <- function(x, count, least, name = deparse(substitute(x))) {
  sizes <- if (count == 2L && length(x) == 1L) c(x, x) else x
  is_usable <- is.numeric(x) && isTRUE(all(x >= least & x <= 2^29 & x == trunc(x)))
  if (!is_usable || length(sizes) != count) {
    given <- if (is.numeric(x) && length(x) < 5L) toString(x) else describe(x)
    text <- "`%s` must be %d whole numbers from %d on, not %s."
    abort("argument", text, name, count, least, given)
  }
  as.double(sizes)
}

window_shape <- function(input, kernel, stride, padding) {
  shape <- list(
    input = check_sizes(input, 3L, 1L), kernel = check_sizes(kernel, 2L, 1L),
    stride = check_sizes(stride, 2L, 1L), padding = check_sizes(padding, 2L, 0L)
  )
  padded <- shape$input[-1L] + 2 * shape$padding
  if (any(shape$kernel > padded)) {
    text <- "`kernel` is %s, which is larger than the padded image, %s."
    abort("shape", text, format_extents(shape$kernel), format_extents(padded))
  }
  check_row_length(prod(shape$input))
  check_row_length(prod(shape$input[1L], shape$kernel))
  out <- (padded - shape$kernel) %/% shape$stride + 1
  c(shape, list(out = out, geometry = unlist(shape, use.names = FALSE)))
}

check_row_length <- function(cells) {
  if (cells >= 2^30) abort("shape", "A row would have %.0f cells, and 2^30 is too many.", cells)
}

check_output <- function(channels, shape) check_row_length(prod(channels, shape$out))

check_columns <- function(x, name, factors, letters) {
  if (ncol(x) != prod(factors)) {
    text <- "`%s` is %s, but it needs %s = %s = %.0f columns."
    shape <- format_extents(dim(x))
    abort("shape", text, name, shape, letters, format_extents(factors), prod(factors))
  }
}

check_images <- function(x, shape) check_columns(x, "x", shape$input, "C x H x W")

check_filter <- function(filter, shape) {
  if (nrow(filter) == 0L) abort("shape", "`filter` has no rows.")
  check_columns(filter, "filter", c(shape$input[1L], shape$kernel), "C x R x S")
}

check_gradient <- function(dout, images, channels, shape) {
  if (nrow(dout) != images) {
    abort("shape", "`dout` has %d rows, but `x` has %d.", nrow(dout), images)
  }
  check_output(channels, shape)
  check_columns(dout, "dout", c(channels, shape$out), "channels x P x Q")
}
