# What gpuBenchmark() times. Each piece of work is ordinary R, run alike on base and device data.

work <- function(code, flops = NA, bytes = NA, type = "double", engine = "auto", wrap = vclMatrix,
                 label = deparse1(code), base_code = code, calls = 1, is_usual = FALSE) {
  mget(names(formals()))
}

multiply_often <- function(a, b, times) {
  for (i in seq_len(times)) result <- a %*% b
  result
}

# The work on matrices of those `extents`. A symmetric product is credited with the operations of
# the general one that it replaces.
benchmark_work <- function(extents) {
  flops <- 2 * extents[1L] * extents[2L]^2
  bytes <- 8 * prod(extents)
  loop <- min(1e4, ceiling(2e7 / flops))
  product <- function(code = quote(a %*% b), ...) work(code, flops, ...)
  all <- list(
    product(is_usual = TRUE),
    product(type = "float", is_usual = TRUE),
    product(quote(as.matrix(gpuMatrix(a) %*% gpuMatrix(b))),
      wrap = function(x, type) x, label = "a %*% b, host to host", base_code = quote(a %*% b),
      is_usual = TRUE
    ),
    product(quote(t(a) %*% b)),
    product(quote(a %*% t(b))),
    product(engine = "tiled", label = "a %*% b, tiled"),
    product(engine = "tiled", label = "a %*% b, tiled", type = "float"),
    product(bquote(multiply_often(a, b, .(loop))), label = "a %*% b, looped", calls = loop),
    product(quote(crossprod(a)), is_usual = TRUE),
    product(quote(cor(a)), is_usual = TRUE),
    work(quote(solve(s, b)), 4 / 3 * flops, is_usual = TRUE),
    work(quote(a %*% v), bytes = bytes),
    work(quote(exp(-(a - 0.5)^2 / 2) * a + 1), bytes = 2 * bytes, is_usual = TRUE),
    work(quote(a + b), bytes = 3 * bytes),
    work(quote(sum(a)), bytes = bytes),
    work(quote(colSums(a)), bytes = bytes + 8 * extents[2L], is_usual = TRUE),
    work(quote(rowSums(a)), bytes = bytes + 8 * extents[1L]),
    work(quote(deepcopy(t(a))), bytes = 2 * bytes, base_code = quote(t(a)))
  )
  lapply(all, c, list(extents = extents))
}

# The operands that the work names. `s` is far from singular, so that both sides get every digit.
inputs_of <- function(work) {
  makers <- list(
    a = function() noise(work$extents, 1, work$type),
    b = function() noise(work$extents, 2, work$type),
    s = function() noise(work$extents, 3, work$type) + diag(work$extents[1L], work$extents[1L]),
    v = function() noise(c(work$extents[2L], 1), 4, work$type)
  )
  lapply(makers[intersect(names(makers), all.vars(work$code))], function(make) make())
}

# Noise between -1 and 1 that fills the type's digits, made without touching the user's seed.
noise <- function(extents, phase, type) {
  period <- 1000003 # a prime, so that no two columns are alike
  values <- sin((seq_len(min(period, prod(extents))) + phase * period)^2)
  if (type == "float") values <- vclVector(values, type = type)[]
  `dim<-`(rep_len(values, prod(extents)), extents)
}
