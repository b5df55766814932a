# The part of the benchmark that is about transforms, complex products and batches.
#
#   Rscript arrays.R [regular expression that picks rows] [scale, 1 by default]

source(system.file("bench", "common.R", package = "gpumat"))
options(gpumat.fallback = "error")

# A check gives a part of the result `r`, and base R's for that part.
row <- function(code, check, target, shapes, types = "double") {
  work <- list(code = substitute(code), check = substitute(check), target = target)
  cases <- expand.grid(shape = shapes, type = types, stringsAsFactors = FALSE)
  Map(function(shape, type) c(work, list(shape = shape, type = type)), cases$shape, cases$type)
}

last <- function(x) (if (is.matrix(x)) x[, ncol(x)] else x[, , dim(x)[3]])[]
second_row <- function(a) fft(c((exp(-2i * pi * (seq_len(nrow(a)) - 1) / nrow(a)) %*% a)[]))
both <- c("dcomplex", "fcomplex")
batches <- list(c(8, 8, 1e5), c(32, 32, 1e4))
rows <- c(
  row(fft(a), list(r[2, ], second_row(a)), 0.6, list(c(4096, 4096)), both),
  row(mvfft(a), list(last(r), fft(last(a))), 0.6, list(c(4096, 16384)), both),
  row(mvfft(a), list(last(r), fft(last(a))), 0.4, list(c(4099, 16384), c(3000, 16384)), both[1]),
  row(a %*% b, list(last(r), a[] %*% last(b)), 1.2, list(c(4096, 4096)), both[1]),
  row(batchProduct(a, b), list(last(r), last(a) %*% last(b)), 0.8, batches),
  row(batchSolve(a, v), list(last(r), solve(last(a), last(v))), 0.8, batches),
  row(batchChol(b), list(last(r), chol(last(b))), 0.8, batches)
)

key_of <- function(row) {
  paste(deparse(row$code), paste(sprintf("%.0f", row$shape), collapse = " x "), row$type, sep = "|")
}

operands_of <- function(shape, type) {
  noise <- function(shape) vclArray(vclRandom(prod(shape), 1, "normal"), shape)
  if (length(shape) == 3) {
    a <- noise(shape)
    b <- batchCrossprod(a) + c(diag(shape[1]))
    return(list(a = a, b = b, v = noise(replace(shape, 2, 1))))
  }
  lapply(c(a = 1, b = 2), function(side) vclMatrix(noise(shape) + 1i * noise(shape), type = type))
}

measure <- function(row) {
  set.seed(1)
  data <- lapply(operands_of(ceiling(row$shape * scale), row$type), deepcopy)
  sides <- lapply(eval(row$check, c(data, list(r = eval(row$code, data)))), as.vector)
  error <- sqrt(sum(Mod(sides[[1]] - sides[[2]])^2) / sum(Mod(sides[[2]])^2))
  stopifnot(error < if (row$type == "fcomplex") 1e-5 else 1e-10)
  gc()
  run <- function() {
    eval(row$code, data)
    synchronize()
  }
  data.frame(key = key_of(row), error, ms = 1e3 * median_seconds(run), target = row$target)
}

results <- do.call(rbind, lapply(Filter(function(row) grepl(only, key_of(row)), rows), measure))
empty_the_card()
results$peer_ms <- peer_ms(ask_pytorch(results$key), results$key)
results$speed <- results$peer_ms / results$ms
results$verdict <- verdict(results$speed >= results$target)
print(results, digits = 3, row.names = FALSE, right = FALSE)
