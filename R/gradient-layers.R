# The derivatives of convolution and pooling.

#' @include gradient-rules.R
NULL

# The last arguments of each are those of its window.
layer_rules <- list(
  conv2d = function(g, x, filter, ...) {
    list(x = conv2dBackwardData(filter, g, ...), filter = conv2dBackwardFilter(x, g, ...))
  },
  conv2dBackwardData = function(g, filter, dout, ...) {
    list(filter = conv2dBackwardFilter(g, dout, ...), dout = conv2d(g, filter, ...))
  },
  conv2dBackwardFilter = function(g, x, dout, ...) {
    list(x = conv2dBackwardData(g, dout, ...), dout = conv2d(x, g, ...))
  },
  maxPool = function(g, x, ...) list(x = maxPoolBackward(x, g, ...)),
  avgPool = function(g, x, ...) list(x = avgPoolBackward(x, g, ...)),
  avgPoolBackward = function(g, x, dout, ...) list(x = NULL, dout = avgPool(g, ...)),
  biasAdd = function(g, x, bias) {
    list(x = g, bias = colSums(matrix(colSums(g), ncol = length(bias))))
  }
)

list2env(lapply(layer_rules, by_slopes), derivative_rules)
