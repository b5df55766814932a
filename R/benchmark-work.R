# What gpuBenchmark() times. Each piece of work is ordinary R, run alike on base and device data.

work <- function(code, inputs, flops = NA, bytes = NA, type = "double", engine = "auto",
                 wrap = vclMatrix, label = deparse1(code), base_code = code, calls = 1) {
  list(
    label = label, shape = format_extents(inputs[[1L]]), code = code, base_code = base_code,
    inputs = inputs, flops = flops, bytes = bytes, type = type, engine = engine, wrap = wrap,
    calls = calls
  )
}

square_product <- function(n, code = quote(a %*% b), ...) {
  work(code, list(a = c(n, n), b = c(n, n)), flops = 2 * n^3, ...)
}

# A symmetric product is credited with the operations of the general one that it replaces.
cross_product <- function(rows, cols) {
  work(quote(crossprod(a)), list(a = c(rows, cols)), flops = 2 * rows * cols^2)
}

# Work that memory bounds. It reads and writes as much as `matrices` of its input's size.
streaming <- function(code, shape, matrices, ...) {
  inputs <- list(a = shape, b = shape)[intersect(c("a", "b"), all.names(code))]
  work(code, inputs, bytes = 8 * prod(shape) * matrices, ...)
}

multiply_often <- function(a, b, times) {
  for (i in seq_len(times)) result <- a %*% b
  result
}

# The shapes are the documented ones when `n` is 4096, and shrink with it.
benchmark_work <- function(n) {
  odd <- 2 * floor(n * 5001 / 4096 / 2) + 1
  long <- ceiling(1e7 * (n / 4096)^2)
  loop <- ceiling(1e4 * (n / 4096)^2)
  list(
    square_product(n),
    square_product(2 * n),
    square_product(odd),
    square_product(n, quote(t(a) %*% b)),
    square_product(n, quote(a %*% t(b))),
    square_product(odd, quote(t(a) %*% b)),
    square_product(odd, quote(a %*% t(b))),
    square_product(n, type = "float"),
    square_product(2 * n, type = "float"),
    cross_product(n, n),
    cross_product(ceiling(1e6 * (n / 4096)^2), 256),
    work(quote(a %*% v), list(a = c(4 * n, 4 * n), v = c(4 * n, 1)), bytes = 8 * (4 * n)^2),
    square_product(n, quote(as.matrix(gpuMatrix(a) %*% gpuMatrix(b))),
      wrap = function(x, type) x, label = "a %*% b, host to host", base_code = quote(a %*% b)
    ),
    square_product(n, engine = "tiled", label = "a %*% b, tiled"),
    square_product(n, engine = "tiled", label = "a %*% b, tiled", type = "float"),
    square_product(8, bquote(multiply_often(a, b, .(loop))),
      label = "a %*% b, looped", calls = loop
    ),
    streaming(quote(exp(-(a - 0.5)^2 / 2) * a + 1), c(2 * n, 2 * n), 2),
    streaming(quote(a + b), c(4 * n, 4 * n), 3),
    streaming(quote(sum(a)), c(4 * n, 4 * n), 1),
    streaming(quote(colSums(a)), c(4 * n, 4 * n), 1),
    streaming(quote(rowSums(a)), c(4 * n, 4 * n), 1),
    streaming(quote(deepcopy(t(a))), c(4 * n, 4 * n), 2, base_code = quote(t(a))),
    streaming(quote(colSums(a)), c(long, 8), 1),
    streaming(quote(colSums(a)), c(8, long), 9 / 8)
  )
}

# Noise between -1 and 1 that fills the type's digits, made without touching the user's seed.
noise <- function(extents, phase, type) {
  period <- 1000003 # a prime, so that no two columns are alike
  values <- sin((seq_len(min(period, prod(extents))) + phase * period)^2)
  if (type == "float") values <- vclVector(values, type = type)[]
  `dim<-`(rep_len(values, prod(extents)), extents)
}
